/*
 * The GitHub tokens that have been issued for stacks. Each is a file that only root
 * reads, on the disk before anything uses it. They are kept apart from the stack's
 * data, because a token must outlast its stack until it has been revoked.
 */
#pragma once

#include "model/record.h"

enum lease_state {
	LEASE_NEW,  /* not on the audit trail yet, so not to be used */
	LEASE_LENT, /* the stack may have it */
	LEASE_VOID, /* to be revoked, and never used again */
};

struct lease {
	char *id;
	enum lease_state state;
	char *stack, *incarnation;
	char *token;
	struct pairs permissions;
	int64_t issued, expires;
};

struct leases {
	struct lease *items;
	size_t count;
};

int lease_save(const char *data_dir, const struct lease *lease, struct error *err);
int lease_remove(const char *data_dir, const struct lease *lease, struct error *err);
void lease_release(struct lease *lease);

/* Adds them all. If one cannot be read that is an error, but the others are still added. */
int leases_load(const char *data_dir, struct leases *leases, struct error *err);
void leases_release(struct leases *leases);

/* The record's stack asks for a token, and is neither expired nor being removed. Takes NULL. */
bool lease_is_wanted(const struct record *record, int64_t now);
/* The token is that stack's, and allows nothing that its spec does not. */
bool lease_is_allowed(const struct lease *lease, const struct record *record, int64_t now);
/* It allows all that the spec asks for. */
bool lease_is_exact(const struct lease *lease, const struct record *record);
/* Half its life. */
int64_t lease_renewal(const struct lease *lease);
/* The one that the stack should hold now, or NULL: an exact one if possible, and the newest. */
const struct lease *leases_best(const struct leases *leases, const struct record *record,
				int64_t now);
