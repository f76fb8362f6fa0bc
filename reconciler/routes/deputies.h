/*
 * Answers that would make the loop wait, each worked out in a process of its own
 * (see node/apply/deputy.h). A deputy is ended when whoever asked has hung up.
 */
#pragma once

#include "daemon/daemon.h"

enum { DEPUTIES_MAX = 96, DEPUTIES_EACH = 24 };

struct deputy_job {
	const char *kind;
	json_t *arguments; /* gains "data_dir" */
	int64_t timeout_s;
	const char *actor;
	uint64_t session; /* of scheduler/execs.h, to be ended with the deputy; or 0 */
	struct reply reply;
};

struct deputies *deputies_new(struct daemon *daemon);
/* Ends those at work, and tells whoever waits for them. */
void deputies_free(struct deputies *deputies);

/* Call it first, and before anything is put on the record. */
int deputies_check_room(const struct deputies *deputies, const char *actor, struct error *err);
/* Always replies, now or later. */
void deputies_send(struct deputies *deputies, const struct deputy_job *job);
