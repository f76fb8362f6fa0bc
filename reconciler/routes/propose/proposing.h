/* One call of `propose` that is under way: what its steps share, and how it is recorded. */
#pragma once

#include "routes/call.h"
#include "routes/propose/proposed.h"
#include "worker/subprocess.h"

struct forge_queue;

struct proposing {
	const struct route_parts *parts;
	struct forge_queue *forge; /* NULL if the host has no forge */
	struct map *under_way;	   /* it is in here, by its stack's name, until it ends */
	const struct caller *caller;
	struct reply reply;
	char *stack, *incarnation, *branch;
	/* The commits are pushed from here, so that a key cannot fill the mirror with them. */
	char *quarantine;
	char *title, *body; /* for the pull request */
	uint64_t exec;	    /* the operation from execs_begin(), for the transcript */

	/* The rest is filled in step by step. */
	json_t *result; /* the answer so far */
	struct action *action;
	uint64_t operation; /* of that action */
	struct proposed proposed;
	struct subprocess *git;
	char *private_cause; /* of a failure, if its words may name the remote; or NULL */
};

/*
 * Gives the record of a stack from which the caller may propose now, by today's main branch. Any
 * of that can change while a call is under way.
 */
int proposing_check(const struct route_parts *parts, const struct caller *caller, const char *stack,
		    const struct record **record, struct error *err);

/* The commit that is proposed, once it is in `result`. */
const char *proposing_head(const struct proposing *proposing);
/* Puts the proposal on the trail, durably. Nothing may be pushed before. */
int proposing_record_start(struct proposing *proposing, struct error *err);

/* Records the end, answers with the failure or else with `result`, and frees the call. */
void proposing_finish(struct proposing *proposing, const struct error *failure);
/* The same when the reconciler stops. */
void proposing_interrupt(struct proposing *proposing);
