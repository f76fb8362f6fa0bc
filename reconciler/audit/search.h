/* Searches the audit trail of a data directory, newest entry first, for `paddock audit log`. */
#pragma once

#include "base/json.h"

/*
 * Is called for each match with {commit, time, subject, action, stack, result, operation, source,
 * actor, summary, trailers}. It may keep a reference to the entry.
 */
typedef void audit_found(json_t *entry, void *context);

/*
 * The query is an object whose members are optional strings, written as `audit log` takes them:
 * stack, actor, action, since, until and limit. If `after` names a commit, only older entries
 * match. A malformed query is FAULT_USAGE.
 */
int audit_search(const char *data_dir, const json_t *query, audit_found *found, void *context,
		 struct error *err);
