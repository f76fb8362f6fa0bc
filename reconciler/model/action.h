/* An action is one thing to do and to record. The planner decides on it, or a user asks. */
#pragma once

#include "model/order.h"

#define ACTOR_PADDOCK "paddock"

struct action {
	enum action_kind kind;
	char *stack; /* a record_key(); NULL for an action of the whole host */
	char *why;   /* one line, for the "started" entry */
	char *actor;
	char *source;		    /* the commit that it follows from, or NULL */
	struct release *release;    /* what a provision, an update or some repairs bring up */
	bool retry, repeats_failed; /* see struct order */
	/*
	 * It is one commit, and nothing happens on the machine. That follows from the kind, but is
	 * also so for the end of a stack that never started and for actions on an expired one.
	 */
	bool record_only;
	bool takes_turns; /* of the actions that have this, only one runs at a time */

	/* For a deferred action. */
	char *obstacle; /* what it waits for, in words */
	bool blocked;	/* the obstacle is a failure, so waiting alone will not clear it */

	struct state_choice state; /* for ACTION_SNAPSHOT */

	char *secret; /* for ACTION_REFRESH: its name */

	char *predecessor; /* for a provision: the key of the record whose data it takes over */

	/* For ACTION_DESTROY. */
	int64_t keep_s;	 /* how long the data is kept */
	char *successor; /* the stack that is to take the data over, or NULL */

	/* For ACTION_RESTRICT. Each member is zero where the record stays as it is. */
	struct restriction {
		struct release *release, *fallback; /* the record's, cut down */
		struct strings images;		    /* the references that lose their pin */
		char *suspended;		    /* why there is no room for the stack */
		bool stops;			    /* it cannot be done while the services run */
	} restriction;

	/* For ACTION_SWEEP. */
	bool orphan; /* it clears a name that no live record has */
	struct strings unused_snapshots;

	/* For ACTION_SWEEP and ACTION_CHECKPOINT: the ids of the checkpoints that it deletes. */
	struct strings unused_checkpoints;

	/* For ACTION_CHECKPOINT and ACTION_RESTORE: the name that the user gave, or NULL. */
	char *checkpoint_name;
	bool deletes_checkpoint;
	char *restored; /* for ACTION_RESTORE: the id of that checkpoint */
	/* The copy that ACTION_FORK or ACTION_COPY makes, or that ACTION_RESTORE takes instead. */
	char *copy;
	unsigned forks; /* how many are to start from it */

	/* For ACTION_SERVICE. The last two are also for ACTION_CRON and ACTION_HEALTH. */
	enum service_verb verb;
	char *service;
	unsigned replica;

	int64_t happened_at; /* for ACTION_CRON and ACTION_HEALTH */

	/*
	 * The new ids, user and ports that the record gets. Choosing them takes randomness and a
	 * look at the machine, so the scheduler does it just before the start.
	 */
	struct allotment {
		char *incarnation;
		uid_t uid;
		struct ports ports;
		char *snapshot;
		/* The one that the action takes. For a reset, only its id is used. */
		struct checkpoint checkpoint;
		struct pairs images; /* the parent's pins, or those of an ACTION_PIN */
		/* The planner chooses these three. */
		struct clone clone;
		char *fork_copy;
		uint64_t queue_position;
	} allotment;
};

void restriction_release(struct restriction *restriction);

struct action *action_new(enum action_kind kind, const char *stack, const char *actor,
			  const char *source);
void action_free(struct action *action);
DEFINE_OWNED(action)

const struct action_traits *action_traits(const struct action *action);
/* It only takes something away: it is urgent, or it stops a service. */
bool action_is_stop(const struct action *action);
