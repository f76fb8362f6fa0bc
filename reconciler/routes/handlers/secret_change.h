/* Puts a change of a host secret's file, or of the host's keys, on the audit trail. */
#pragma once

#include "routes/call.h"

struct secret_change {
	const struct route_parts *parts;
	struct action *action;
	uint64_t operation;
};

/*
 * Records the start durably, or else ends the change as failed. Takes `why`, which must tell
 * nothing of a value.
 */
int secret_change_begin(struct secret_change *change, const struct route_parts *parts,
			const char *actor, char *why, struct error *err);
/* Records the end: a failure, or with NULL a success. The next pass of the loop flushes it. */
void secret_change_end(const struct secret_change *change, const struct error *failure);
void secret_change_release(struct secret_change *change);
