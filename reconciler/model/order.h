/* What the daemon tells an executor, and what the executor answers. */
#pragma once

#include "model/record.h"

enum action_kind {
	/* These four make the machine match the record; they differ in what they run again. */
	ACTION_PROVISION,
	ACTION_UPDATE,
	ACTION_ROLLBACK, /* runs no job: the release that it returns to has run its own */
	ACTION_REPAIR,	 /* starts what should be running; no `verify` */
	ACTION_RESTRICT, /* takes away what is no longer allowed; it starts nothing of the stack */
	ACTION_RECREATE, /* accepts that data is missing, so that it may start empty */
	ACTION_VERIFY,
	ACTION_SERVICE,
	ACTION_SNAPSHOT,
	ACTION_RENEW,  /* moves the expiry, or lifts a tombstone */
	ACTION_ROTATE, /* replaces the JWT root, and restarts what has read it */
	ACTION_DESTROY,
	ACTION_EXPIRE, /* destroys, and leaves a tombstone */
	ACTION_ERASE,  /* deletes the data that was kept of a removed stack */
	ACTION_SWEEP,  /* clears what the record does not account for: with none, all but data */
	ACTION_PIN, /* looks up digests, within an action that then goes on with them on record */
	/* The rest take no executor. */
	ACTION_WAIT,
	ACTION_ADMIT, /* lets a suspended stack run again */
	ACTION_HOLD,
	ACTION_KEEP, /* lifts a hold */
	ACTION_CONFIRM,
	ACTION_FOLLOW, /* goes on from a commit that does not follow from the last */
	ACTION_MINT,   /* of a GitHub token, it has one, but outside the queue */
	ACTION_REVOKE,
	ACTION_REQUEST,
	ACTION_WITHDRAW, /* of a request */
	ACTION_RUN,	 /* of a workflow: its start, or its end */
	ACTION_TURN,
	ACTION_SIGNOFF,
	ACTION_MERGE,
	ACTION_EXEC,
	ACTION_KEY, /* creates or revokes an API key */
	ACTION_REJECT,
	ACTION_SHUTDOWN,
};

enum service_verb { VERB_START, VERB_STOP, VERB_RESTART };

/* What the host's file says about pulling images. */
struct registries {
	struct strings allowed;
	char *auth_file; /* or NULL */
};

struct order {
	enum action_kind kind;
	char *data_dir;
	char *secrets_dir;
	struct capacity host_capacity; /* for all stacks together */
	char *stack;
	struct record *record; /* as committed with the "started" entry; NULL for an orphan */
	bool retry;	       /* asked for: a failed or interrupted job or init may run again */

	bool stop_only; /* the start of a removal is not recorded yet, so it may delete nothing */

	/* For a stack with `github`. */
	json_t *forge; /* forge_config_to_json(); NULL unless the forge is GitHub */
	char *repo;
	char *token_failure; /* why the last try to mint failed, or NULL */

	/* For a stack with images. */
	struct registries registries;
	struct strings unpinned; /* for ACTION_PIN: the references */

	/* For ACTION_SERVICE. */
	enum service_verb verb;
	char *service;
	unsigned replica; /* 0 is all of them */

	/* For ACTION_SNAPSHOT. It joins the record's once it has been taken. */
	char *snapshot;
	struct state_choice state;
};

enum result { RESULT_STARTED, RESULT_OK, RESULT_FAILED, RESULT_INTERRUPTED };

struct outcome {
	enum result result;
	/*
	 * One line for the audit trail, so never a secret or a command's output:
	 * what was done, or which service failed and why.
	 */
	char *summary;
	char *culprit;	     /* the log label of what failed, or NULL */
	bool passing;	     /* the machine failed, not the release */
	bool lacks_data;     /* it failed for that, and no other release would fare better */
	struct pairs checks; /* name of each `verify` check that ran -> "ok", or why not */
	struct pairs images; /* of ACTION_PIN: reference -> digest */
	bool never_began;    /* it was refused before any executor acted; also the daemon's word */
	struct span span;    /* when the action ran; the daemon fills it in, not the executor */
};

/* Destroy, expire and erase. */
bool action_ends_stack(enum action_kind kind);
/* It takes something away, and so waits for nothing that it can interrupt. */
bool action_is_urgent(enum action_kind kind);

/* It brings back what has run before, which a credential lost since then must not prevent. */
bool order_restores(const struct order *order);
/* Those, provision and update. */
bool order_starts_services(const struct order *order);

const char *action_name(enum action_kind kind);
const char *result_name(enum result result);
const char *verb_name(enum service_verb verb);
/* False for a name that is none of them. */
bool action_from_name(const char *name, enum action_kind *kind);
bool result_from_name(const char *name, enum result *result);
bool verb_from_name(const char *name, enum service_verb *verb);

json_t *order_to_json(const struct order *order);
int order_from_json(const json_t *json, struct order *order, struct error *err);
void order_release(struct order *order);

json_t *outcome_to_json(const struct outcome *outcome);
int outcome_from_json(const json_t *json, struct outcome *outcome, struct error *err);
void outcome_release(struct outcome *outcome);
