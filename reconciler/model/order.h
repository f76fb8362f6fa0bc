/* What the daemon tells an executor, and what the executor answers. */
#pragma once

#include "model/action_kind.h"
#include "model/record.h"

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
	const struct record *record; /* as committed with the "started" entry; NULL for an orphan */
	bool retry; /* asked for: a failed or interrupted job or init may run again */

	bool stop_only; /* the start of a removal is not recorded yet, so it may delete nothing */

	/* For a stack with `github`. */
	bool forge_mints_tokens;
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
