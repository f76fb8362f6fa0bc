/*
 * A lease is a GitHub token that was minted for a stack, with what it allows and for how long.
 * scheduler/github_tokens.h describes its life.
 */
#pragma once

#include "model/record.h"

enum lease_state {
	LEASE_NEW,    /* the audit trail does not mention it yet, so it must not be used */
	LEASE_ACTIVE, /* the stack may have it */
	LEASE_VOID,   /* it waits to be revoked, and is never used again */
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

void lease_release(struct lease *lease);
void leases_release(struct leases *leases);

/* The record's stack asks for a token, and is neither expired nor being removed. Takes NULL. */
bool lease_is_wanted(const struct record *record, int64_t now);
/* The token belongs to that stack, and allows nothing beyond what its spec asks for. */
bool lease_is_allowed(const struct lease *lease, const struct record *record, int64_t now);
/* The token has exactly the permissions that the spec asks for. */
bool lease_is_exact(const struct lease *lease, const struct record *record);
/* The moment at which a successor is due: halfway through the token's life. */
int64_t lease_renewal(const struct lease *lease);
/* The lease that the stack should hold, or NULL. An exact one comes first, and then the newest. */
const struct lease *leases_best(const struct leases *leases, const struct record *record,
				int64_t now);
