/* An order tells an executor, the worker that carries out an action, what to do. */
#pragma once

#include "model/action_kind.h"
#include "model/record.h"

/* What the host's file says about pulling images. */
struct registries {
	struct strings allowed;
	char *auth_file; /* or NULL */
};

/* An order that was read from JSON owns its members. One built to be sent only borrows them. */
struct order {
	enum action_kind kind;
	char *data_dir;
	char *secrets_dir;
	struct capacity host_capacity; /* for all stacks together */
	int64_t build_cache_bytes;     /* likewise */
	bool prefers_pool;	       /* a new disk is made in the pool */
	char *stack;
	const struct record *record; /* as of the action's start; NULL when sweeping an orphan */
	bool retry; /* a user asked for failed or interrupted jobs and `init`s to run again */
	bool repeats_failed; /* the failed ones run again, since a secret has a new value */

	bool stop_only; /* the start of a removal is not recorded yet, so it may delete nothing */

	/* For a stack with `github`. */
	bool forge_mints_tokens;
	char *token_failure; /* why the last try to mint failed, or NULL */

	/* For Git LFS: repo -> {url, user, password}, where "" is the main one; or NULL. */
	json_t *remotes;

	/* For a stack with images. */
	struct registries registries;
	struct strings unpinned; /* for ACTION_PIN: the references */

	/* For ACTION_SERVICE. */
	enum service_verb verb;
	char *service;
	unsigned replica; /* 0 is all of them */

	/* For ACTION_SNAPSHOT: its id, which the record gains only on success, and its contents. */
	char *snapshot;
	struct state_choice state;

	/* For the actions on checkpoints and copies; see struct action. */
	struct checkpoint checkpoint; /* the one to take; the record gains it only on success */
	char *restored;
	char *copy;
};

enum result { RESULT_STARTED, RESULT_OK, RESULT_FAILED, RESULT_INTERRUPTED };

/* How an action ended. */
struct outcome {
	enum result result;
	/*
	 * One line for the audit trail, so never a secret or a command's output:
	 * what was done, or which service failed and why.
	 */
	char *summary;
	char *culprit;		    /* the log label of what failed, or NULL */
	bool transient;		    /* the machine failed, not the release, so a retry may work */
	bool lacks_data;	    /* data is missing, so no other release would fare better */
	bool checkpointed;	    /* the checkpoint before the record's update exists */
	bool cut_short;		    /* it has killed a process, or not waited for a connection */
	struct pairs checks;	    /* name of each `verify` check that ran -> "ok", or why not */
	struct pairs images;	    /* of ACTION_PIN: reference -> digest */
	struct strings base_images; /* of the built images that it may have started */

	/* The reconciler sets these two; they are not part of the JSON. */
	bool never_began; /* the action was refused before any executor acted */
	struct span span; /* when the action ran */
};

const struct action_traits *order_traits(const struct order *order);
/* Short for the columns of the same names. */
bool order_restores(const struct order *order);
bool order_starts_services(const struct order *order);

const char *result_name(enum result result);
/* Returns false for an unknown name. */
bool result_from_name(const char *name, enum result *result);

json_t *order_to_json(const struct order *order);
int order_from_json(const json_t *json, struct order *order, struct error *err);
void order_release(struct order *order);

json_t *outcome_to_json(const struct outcome *outcome);
int outcome_from_json(const json_t *json, struct outcome *outcome, struct error *err);
void outcome_release(struct outcome *outcome);
