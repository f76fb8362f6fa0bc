/*
 * The records, the requests and the open operations, kept equal to the audit trail's tree.
 *
 * Every change goes through here as a commit: ledger_begin() before anything is
 * done, ledger_end() afterwards. Neither is durable, and nothing may act on it,
 * until ledger_flush() has succeeded.
 */
#pragma once

#include "audit/trail.h"
#include "ledger/env_store.h"
#include "model/action.h"
#include "model/request.h"
#include "model/run.h"

/* How many commits of each kind have been made since the ledger was opened. */
struct tallies {
	struct tally {
		enum action_kind action;
		enum result result;
		size_t count;
	} * items;
	size_t count;
};

struct ledger;

/* Loads the trail, and ends as interrupted whatever its last writer left open. */
int ledger_open(const char *data_dir, const char *host, struct ledger **out, struct error *err);
void ledger_free(struct ledger *ledger);
DEFINE_OWNED(ledger)

/* record_key() -> struct record. A record is valid until the next commit that changes it. */
const struct map *ledger_records(const struct ledger *ledger);
/* The record with that key, or NULL. */
const struct record *ledger_record(const struct ledger *ledger, const char *key);
/* The record of a stack that a user named. An unknown or removed stack is FAULT_MISSING. */
int ledger_require_record(const struct ledger *ledger, const char *stack,
			  const struct record **record, struct error *err);
/* The request's name -> struct stack_request. */
const struct map *ledger_requests(const struct ledger *ledger);
/* The run's id -> struct run. */
const struct map *ledger_runs(const struct ledger *ledger);
const struct tallies *ledger_tallies(const struct ledger *ledger);
/* There are commits that ledger_flush() has not made durable yet. */
bool ledger_is_dirty(const struct ledger *ledger);
/* The repository that holds the trail. It is also the mirror of the followed repository. */
struct repo *ledger_repo(const struct ledger *ledger);
struct trail *ledger_trail(const struct ledger *ledger);
/* See ledger/transcripts.h. */
struct transcripts *ledger_transcripts(const struct ledger *ledger);
uint64_t ledger_last_operation(const struct ledger *ledger);
bool ledger_has_open_operations(const struct ledger *ledger);

/* Records an action's start, and returns the operation's number. `trailers` may always be NULL. */
uint64_t ledger_begin(struct ledger *ledger, const struct action *action,
		      const struct pairs *trailers);
/* Records its outcome. Both calls change the stack's record as plan/transition.h says. */
void ledger_end(struct ledger *ledger, uint64_t operation, const struct action *action,
		const struct outcome *outcome, const struct pairs *trailers);

/* Records a start and its outcome as one commit, for an action that changes only a record. */
uint64_t ledger_apply(struct ledger *ledger, const struct action *action);
/* Records, as one commit, something that takes no time and changes no record. */
void ledger_log(struct ledger *ledger, const struct action *action, enum result result,
		const struct pairs *trailers);

/*
 * As ledger_log(), but only if the topic's mark differs from `mark`, which it then becomes. So a
 * lasting condition is recorded once, and not again after a restart.
 */
void ledger_log_once(struct ledger *ledger, const char *topic, const char *mark,
		     const struct action *action, enum result result);
/* The topic's mark, or NULL. */
const char *ledger_mark(const struct ledger *ledger, const char *topic);
/* Sets it, as part of the next commit. */
void ledger_set_mark(struct ledger *ledger, const char *topic, const char *mark);
/* Removes it, so that the topic's next ledger_log_once() is recorded. */
void ledger_remove_mark(struct ledger *ledger, const char *topic);

/* Takes the request, or with NULL drops the one of that name, as part of the next commit. */
void ledger_put_request(struct ledger *ledger, const char *name, struct stack_request *request);
/* Has the request of that name take its sources from another commit. False if there is none. */
bool ledger_move_request(struct ledger *ledger, const char *name, const char *revision);
/* As ledger_put_request(), for a run, which may be the ledger's own after a change. */
void ledger_put_run(struct ledger *ledger, const char *id, struct run *run);

/* Makes the commits so far durable. After a failure they are kept for the next call. */
int ledger_flush(struct ledger *ledger, struct error *err);

/* Fails if the `env` values of the release's request are lost. Nothing may run with it then. */
int ledger_check_env(const struct ledger *ledger, const struct release *release, struct error *err);

/* Where the record with that key is in the trail's tree, for the caller to free. */
char *ledger_record_path(const char *key);
