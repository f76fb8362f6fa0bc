/* Searches the audit trail of a data directory, newest entry first. */
#pragma once

#include "audit/history.h"
#include "base/json.h"

/*
 * Is called for each match with {commit, time, subject, action, stack, result, operation, source,
 * actor, summary, trailers}. It may keep a reference to the entry.
 */
typedef void audit_found(json_t *entry, void *context);

/*
 * The query is an object whose members are optional strings, written as `audit log` takes them:
 * stack, actor, action, result, since, until and limit. A malformed query is FAULT_USAGE.
 */
int audit_search(const char *data_dir, const json_t *query, audit_found *found, void *context,
		 struct error *err);

/* A search of one stretch of the trail. */
struct audit_stretch {
	const char *first; /* the newest commit to look at; NULL for none */
	uint64_t length;   /* how many to look at, at most */
	/* The result: the last one that it looked at, if there are older ones. Otherwise NULL. */
	char *stopped_at;
};

int audit_search_stretch(const struct history *history, struct audit_stretch *stretch,
			 const json_t *query, audit_found *found, void *context, struct error *err);
void audit_stretch_release(struct audit_stretch *stretch);
