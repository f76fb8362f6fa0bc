#include "ledger/ledger.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "ledger/env_digests.h"
#include "ledger/log_source.h"
#include "ledger/settings.h"
#include "ledger/transcripts.h"
#include "model/layout.h"
#include "plan/transition.h"
#include "secrets/request_secrets.h"

#define HOST_FILE "host.json"
#define RECORDS "stacks/"
#define REMOVED "removed/"
#define OPERATIONS "operations/"

enum { HOST_VERSION = 1, OPERATION_VERSION = 1 };
enum { PRUNE_INTERVAL_S = 60 * 60 };

struct ledger {
	char *data_dir;
	struct repo *repo;
	struct trail *trail;
	struct transcripts *transcripts;
	struct env_store *env; /* the values that the trail has only digests of */
	struct map records;    /* record_key() -> struct record */
	struct map requests;   /* name -> struct stack_request */
	struct map runs;       /* id -> struct run */
	uint64_t last_operation;
	size_t open_operations;
	struct tallies tallies;
	struct pairs marks; /* topic -> mark; see ledger_log_once() */
	struct pairs pins;  /* the commits that a ref keeps from being pruned */
	bool dirty;	    /* there are commits to flush */
	int64_t next_prune; /* when the log sources of ended stacks may be pruned again */
};

const struct map *ledger_records(const struct ledger *ledger)
{
	return &ledger->records;
}

const struct map *ledger_requests(const struct ledger *ledger)
{
	return &ledger->requests;
}

const struct map *ledger_runs(const struct ledger *ledger)
{
	return &ledger->runs;
}

const struct tallies *ledger_tallies(const struct ledger *ledger)
{
	return &ledger->tallies;
}

bool ledger_is_dirty(const struct ledger *ledger)
{
	return ledger->dirty;
}

struct repo *ledger_repo(const struct ledger *ledger)
{
	return ledger->repo;
}

struct trail *ledger_trail(const struct ledger *ledger)
{
	return ledger->trail;
}

struct transcripts *ledger_transcripts(const struct ledger *ledger)
{
	return ledger->transcripts;
}

uint64_t ledger_last_operation(const struct ledger *ledger)
{
	return ledger->last_operation;
}

bool ledger_has_open_operations(const struct ledger *ledger)
{
	return ledger->open_operations > 0;
}

const struct record *ledger_record(const struct ledger *ledger, const char *key)
{
	return map_get(&ledger->records, key);
}

int ledger_require_record(const struct ledger *ledger, const char *stack,
			  const struct record **record, struct error *err)
{
	scoped(strings) names = { 0 };

	*record = map_get(&ledger->records, stack);
	if (*record && !record_is_removed(*record))
		return 0;
	list_each (entry, &ledger->records)
		if (!record_is_removed(entry->value))
			strings_add(&names, entry->key);

	const char *closest = text_closest(stack, (const char *const *)names.items, names.count);

	error_set(err, FAULT_MISSING, "there is no stack '%s'", stack);
	return closest ? error_hint(err, "did you mean '%s'?", closest) : -1;
}

char *ledger_record_path(const char *key)
{
	return text_format("%s%s.json", key[record_key_name_length(key)] ? REMOVED : RECORDS, key);
}

/* Takes the JSON; NULL removes the file. */
static void stage(struct ledger *ledger, const char *path, json_t *json)
{
	owned(char) text = json ? json_pretty(json) : NULL;

	trail_stage(ledger->trail, path, text);
	json_decref(json);
}

static void stage_host(struct ledger *ledger)
{
	stage(ledger, HOST_FILE,
	      json_pack("{si sI so}", "version", HOST_VERSION, "last_operation",
			(json_int_t)ledger->last_operation, "notes",
			json_from_pairs(&ledger->marks)));
}

/* Stages the operation as open with that action, or with NULL as closed. */
static void stage_operation(struct ledger *ledger, uint64_t number, const struct action *action)
{
	owned(char) path = text_format(OPERATIONS "%" PRIu64 ".json", number);

	stage(ledger, path,
	      action ? json_pack("{si sI ss so so so}", "version", OPERATION_VERSION, "operation",
				 (json_int_t)number, "action", action_name(action->kind), "stack",
				 json_text(action->stack), "source", json_text(action->source),
				 "actor", json_text(action->actor)) :
		       NULL);
}

/* NULL removes the file, here and below. */
static void stage_record(struct ledger *ledger, const char *key, const struct record *record)
{
	owned(char) path = ledger_record_path(key);
	json_t *json = record ? record_to_json(record) : NULL;

	if (json)
		env_conceal_record(ledger->env, json);
	stage(ledger, path, json);
}

/* The file is named .yaml, and JSON is valid YAML. */
static void stage_request(struct ledger *ledger, const char *name,
			  const struct stack_request *request)
{
	owned(char) path = stack_request_path(name);
	json_t *json = request ? stack_request_to_json(request) : NULL;

	if (json)
		env_conceal_request(ledger->env, json);
	stage(ledger, path, json);
}

static int prune_log_sources(struct ledger *ledger, struct error *err)
{
	scoped(settings) settings = { 0 };

	if (clock_now() < ledger->next_prune)
		return 0;
	ledger->next_prune = clock_now() + PRUNE_INTERVAL_S;
	if (settings_load(ledger->data_dir, &settings, err) < 0)
		return -1;
	return log_sources_prune(ledger->data_dir, settings.keep_logs_s, err);
}

/* A failure is only logged, since a stack must be able to end on a full disk. */
static void keep_logs_if_ending(struct ledger *ledger, const char *stack)
{
	const struct record *record = stack ? map_get(&ledger->records, stack) : NULL;
	scoped(error) err = { 0 };

	if (record && record_is_live(record) && record_is_ending(record) &&
	    (log_source_save(ledger->data_dir, record, &err) < 0 ||
	     prune_log_sources(ledger, &err) < 0))
		log_error(&err);
}

static void advance_record(struct ledger *ledger, const struct action *action,
			   const struct outcome *outcome)
{
	scoped(strings) touched = { 0 };

	keep_logs_if_ending(ledger, action->stack);
	records_advance(&ledger->records, action, outcome, clock_now(), &touched);
	keep_logs_if_ending(ledger, action->stack);
	list_each (key, &touched)
		stage_record(ledger, *key, map_get(&ledger->records, *key));
}

/* Call it before the record is advanced, which may drop it. */
static void collect_trailers(const struct ledger *ledger, const struct action *action,
			     const struct pairs *given, struct pairs *trailers)
{
	const struct record *record = action->stack ? map_get(&ledger->records, action->stack) :
						      NULL;
	const struct release *release = record && !action->release ? record->release :
								     action->release;

	if (given)
		pairs_extend(trailers, given);
	if (record && record->fallback && action->kind == ACTION_ROLLBACK)
		release = record->fallback;
	if (!release)
		return;
	origin_trailers(&release->terms.origin, trailers);
	release_sources_trailers(&release->sources, trailers);
}

static struct tally *tally_of(struct tallies *tallies, enum action_kind action, enum result result)
{
	list_each (tally, tallies)
		if (tally->action == action && tally->result == result)
			return tally;
	*list_add(tallies) = (struct tally){ action, result };
	return &tallies->items[tallies->count - 1];
}

static void commit(struct ledger *ledger, uint64_t operation, const struct action *action,
		   const struct outcome *outcome, const struct pairs *trailers)
{
	owned(char) name = action->stack ? text_slice(action->stack,
						      record_key_name_length(action->stack)) :
					   NULL;
	const struct trail_entry entry = {
		.action = action_name(action->kind),
		.stack = name,
		.result = result_name(outcome->result),
		.summary = outcome->summary,
		.operation = operation,
		.source = action->source,
		.actor = action->actor,
		.trailers = trailers,
	};

	stage_host(ledger);
	transcripts_commit(ledger->transcripts, action, &entry);
	tally_of(&ledger->tallies, action->kind, outcome->result)->count++;
	ledger->dirty = true;
	log_info("%s%s%s: %s%s%s", entry.action, entry.stack ? " " : "",
		 entry.stack ? entry.stack : "", entry.result, entry.summary ? ": " : "",
		 entry.summary ? entry.summary : "");
}

/* The record has it from now on. A fork that expires and is renewed starts as any child does. */
static void drop_fork_source(struct ledger *ledger, const char *name)
{
	struct stack_request *request = map_get(&ledger->requests, name);

	fork_source_release(&request->fork);
	stage_request(ledger, name, request);
}

uint64_t ledger_begin(struct ledger *ledger, const struct action *action,
		      const struct pairs *trailers)
{
	const struct outcome started = { .result = RESULT_STARTED, .summary = action->why };
	uint64_t operation = ++ledger->last_operation;
	scoped(pairs) all = { 0 };

	collect_trailers(ledger, action, trailers, &all);
	advance_record(ledger, action, &started);
	if (action->allotment.fork_copy)
		drop_fork_source(ledger, action->stack);
	stage_operation(ledger, operation, action);
	ledger->open_operations++;
	commit(ledger, operation, action, &started, &all);
	return operation;
}

static struct env_values *env_of(const struct ledger *ledger, const struct release *release)
{
	return env_store_find(ledger->env, release->terms.origin.key);
}

/* The summary as the trail may have it, for the caller to free. */
static char *public_summary(const struct ledger *ledger, const char *stack, const char *summary)
{
	const struct record *record = stack ? map_get(&ledger->records, stack) : NULL;

	if (!summary || !record || !env_of(ledger, record->release))
		return text_copy(summary);

	owned(json) json = record_to_json(record);

	env_conceal_record(ledger->env, json);
	return env_conceal_summary(json, summary);
}

void ledger_end(struct ledger *ledger, uint64_t operation, const struct action *action,
		const struct outcome *outcome, const struct pairs *trailers)
{
	owned(char) summary = public_summary(ledger, action->stack, outcome->summary);
	struct outcome recorded = *outcome;
	scoped(pairs) all = { 0 };

	recorded.summary = summary;
	collect_trailers(ledger, action, trailers, &all);
	advance_record(ledger, action, &recorded);
	stage_operation(ledger, operation, NULL);
	ledger->open_operations--;
	commit(ledger, operation, action, &recorded, &all);
}

uint64_t ledger_apply(struct ledger *ledger, const struct action *action)
{
	const struct outcome done = { .result = action_traits(action)->is_failure ? RESULT_FAILED :
										    RESULT_OK,
				      .summary = action->why };
	scoped(pairs) trailers = { 0 };

	collect_trailers(ledger, action, NULL, &trailers);
	advance_record(ledger, action, &(struct outcome){ .result = RESULT_STARTED });
	advance_record(ledger, action, &done);
	commit(ledger, ++ledger->last_operation, action, &done, &trailers);
	return ledger->last_operation;
}

void ledger_log(struct ledger *ledger, const struct action *action, enum result result,
		const struct pairs *trailers)
{
	commit(ledger, ++ledger->last_operation, action,
	       &(struct outcome){ .result = result, .summary = action->why }, trailers);
}

void ledger_log_once(struct ledger *ledger, const char *topic, const char *mark,
		     const struct action *action, enum result result)
{
	if (text_equal(pairs_get(&ledger->marks, topic), mark))
		return;
	pairs_set(&ledger->marks, topic, mark);
	ledger_log(ledger, action, result, NULL);
}

const char *ledger_mark(const struct ledger *ledger, const char *topic)
{
	return pairs_get(&ledger->marks, topic);
}

void ledger_set_mark(struct ledger *ledger, const char *topic, const char *mark)
{
	pairs_set(&ledger->marks, topic, mark);
}

void ledger_remove_mark(struct ledger *ledger, const char *topic)
{
	pairs_remove(&ledger->marks, topic);
}

void ledger_put_request(struct ledger *ledger, const char *name, struct stack_request *request)
{
	stage_request(ledger, name, request);
	stack_request_free(request ? map_put(&ledger->requests, name, request) :
				     map_remove(&ledger->requests, name));
}

bool ledger_move_request(struct ledger *ledger, const char *name, const char *revision)
{
	struct stack_request *request = map_get(&ledger->requests, name);

	if (!request)
		return false;
	text_set(&request->revision, revision);
	stage_request(ledger, name, request);
	return true;
}

void ledger_put_run(struct ledger *ledger, const char *id, struct run *run)
{
	owned(char) path = run_path(id);
	struct run *former = run ? map_put(&ledger->runs, id, run) : map_remove(&ledger->runs, id);

	stage(ledger, path, run ? run_to_json(run) : NULL);
	if (former != run)
		run_free(former);
}

static void list_commits_in_use(const struct ledger *ledger, struct pairs *commits)
{
	list_each (entry, &ledger->runs)
		pairs_set(commits, run_head(entry->value), run_head(entry->value));
	list_each (entry, &ledger->requests) {
		const struct stack_request *request = entry->value;

		pairs_set(commits, request->basis, request->basis);
		pairs_set(commits, request->revision, request->revision);
	}
	list_each (entry, &ledger->records) {
		const struct record *record = entry->value;
		const struct release *releases[] = { record->release, record->fallback };

		for (size_t i = 0; i < ARRAY_SIZE(releases) && releases[i]; i++) {
			const char *revision = releases[i]->revision,
				   *basis = releases[i]->terms.origin.basis;

			if (revision)
				pairs_set(commits, revision, revision);
			if (basis)
				pairs_set(commits, basis, basis);
		}
	}
}

/* A record outlasts its request while the stack is being removed. */
static void list_requests_in_use(const struct ledger *ledger, struct pairs *ids)
{
	list_each (entry, &ledger->requests)
		pairs_set(ids, ((const struct stack_request *)entry->value)->id, "");
	list_each (entry, &ledger->records) {
		const struct record *record = entry->value;

		if (record->release->terms.origin.kind == ORIGIN_REQUEST)
			pairs_set(ids, record->release->terms.origin.key, "");
	}
}

/* Pins, or unpins, the commits that are in `commits` and not in `except`. */
static int set_pins(struct ledger *ledger, const struct pairs *commits, const struct pairs *except,
		    bool pinned, struct error *err)
{
	list_each (commit, commits) {
		if (pairs_get(except, commit->key))
			continue;

		owned(char) name = text_format(TRAIL_PINS "%s", commit->key);

		if (repo_set_ref(ledger->repo, name, pinned ? commit->key : NULL, err) < 0)
			return error_wrap(err, "cannot write the audit trail");
	}
	return 0;
}

int ledger_flush(struct ledger *ledger, struct error *err)
{
	scoped(pairs) in_use = { 0 };
	scoped(pairs) requests = { 0 };

	if (!ledger->dirty)
		return 0;
	/* Commits and values are kept from before a durable record needs them until none does. */
	list_commits_in_use(ledger, &in_use);
	list_requests_in_use(ledger, &requests);
	if (env_store_save(ledger->env, &requests, err) < 0 ||
	    set_pins(ledger, &in_use, &ledger->pins, true, err) < 0 ||
	    transcripts_flush(ledger->transcripts, err) < 0 ||
	    set_pins(ledger, &ledger->pins, &in_use, false, err) < 0)
		return -1;
	env_store_prune(ledger->env, &requests);
	request_secrets_prune(ledger->data_dir, &requests);
	pairs_release(&ledger->pins);
	pairs_extend(&ledger->pins, &in_use);
	ledger->dirty = false;
	return 0;
}

int ledger_check_env(const struct ledger *ledger, const struct release *release, struct error *err)
{
	return env_values_check(env_of(ledger, release), err);
}

static int load_host(struct ledger *ledger, json_t *json, struct error *err)
{
	if (json_check_version(json, HOST_VERSION, err) < 0)
		return -1;
	ledger->last_operation = (uint64_t)json_get_number(json, "last_operation");
	json_get_pairs(json, "notes", &ledger->marks);
	return 0;
}

static int load_record(struct ledger *ledger, json_t *json, struct error *err)
{
	bool concealed = env_reveal_record(ledger->env, json);
	struct record *record = NULL;

	if (record_from_json(json, &record, err) < 0)
		return -1;
	owned(char) key = record_key(record);

	record_free(map_put(&ledger->records, key, record));
	if (!concealed && env_of(ledger, record->release))
		stage_record(ledger, key, record);
	return 0;
}

/*
 * A request of version 1 has plain values. They move into the store with the next commit, and
 * those of its records with them, which is why records are loaded afterwards.
 */
static int load_request(struct ledger *ledger, json_t *json, struct error *err)
{
	bool concealed = env_reveal_request(ledger->env, json);
	struct stack_request *request = NULL;

	if (stack_request_from_json(json, &request, err) < 0)
		return -1;
	stack_request_free(map_put(&ledger->requests, request->name, request));
	if (!concealed && env_adopt_request(ledger->env, json))
		stage_request(ledger, request->name, request);
	return 0;
}

static int load_run(struct ledger *ledger, json_t *json, struct error *err)
{
	struct run *run = NULL;

	if (run_from_json(json, &run, err) < 0)
		return -1;
	run_free(map_put(&ledger->runs, run->id, run));
	return 0;
}

static int close_operation(struct ledger *ledger, json_t *json, struct error *err)
{
	enum action_kind kind = ACTION_PROVISION;

	if (json_check_version(json, OPERATION_VERSION, err) < 0)
		return -1;
	if (!action_from_name(json_get_text(json, "action"), &kind) ||
	    !json_get_text(json, "actor"))
		return error_set(err, FAULT_INPUT, "its action is unknown");

	owned(action) action = action_new(kind, json_get_text(json, "stack"),
					  json_get_text(json, "actor"),
					  json_get_text(json, "source"));

	ledger->open_operations++;
	ledger_end(ledger, (uint64_t)json_get_number(json, "operation"), action,
		   &(struct outcome){ .result = RESULT_INTERRUPTED,
				      .summary = "the reconciler ended before this did" },
		   NULL);
	return 0;
}

typedef int loader(struct ledger *ledger, json_t *json, struct error *err);

static int load_files(struct ledger *ledger, const struct pairs *files, const char *prefix,
		      loader *load, struct error *err)
{
	list_each (file, files) {
		owned(json) json = NULL;

		if (text_after(file->key, prefix) &&
		    (json_parse(file->value, strlen(file->value), &json, err) < 0 ||
		     load(ledger, json, err) < 0))
			return error_wrap(err, "cannot read '%s' on %s", file->key,
					  trail_branch(ledger->trail));
	}
	return 0;
}

int ledger_open(const char *data_dir, const char *host, struct ledger **out, struct error *err)
{
	owned(char) repo_path = layout_path(data_dir, LAYOUT_REPOSITORY);
	owned(char) key_path = layout_path(data_dir, LAYOUT_AUDIT_KEY);
	owned(char) keys = path_parent(key_path);
	owned(ledger) ledger = xalloc(sizeof(*ledger));
	scoped(pairs) files = { 0 };

	ledger->data_dir = text_copy(data_dir);
	if (directory_make(keys, 0700, err) < 0 || repo_claim(repo_path, &ledger->repo, err) < 0 ||
	    repo_list_refs(ledger->repo, TRAIL_PINS, &ledger->pins, err) < 0 ||
	    trail_open(ledger->repo, host, key_path, &ledger->trail, err) < 0 ||
	    env_store_open(data_dir, &ledger->env, err) < 0 ||
	    trail_read(ledger->trail, &files, err) < 0 ||
	    load_files(ledger, &files, HOST_FILE, load_host, err) < 0 ||
	    load_files(ledger, &files, REQUEST_DIRECTORY, load_request, err) < 0 ||
	    load_files(ledger, &files, RECORDS, load_record, err) < 0 ||
	    load_files(ledger, &files, REMOVED, load_record, err) < 0 ||
	    load_files(ledger, &files, RUN_DIRECTORY, load_run, err) < 0 ||
	    transcripts_open(&(struct transcript_sources){ ledger->data_dir, ledger->trail,
							   &ledger->records, &ledger->requests },
			     &files, &ledger->transcripts, err) < 0 ||
	    load_files(ledger, &files, OPERATIONS, close_operation, err) < 0)
		return -1;
	*out = take(ledger);
	return 0;
}

void ledger_free(struct ledger *ledger)
{
	if (!ledger)
		return;
	map_release_with(&ledger->records, record_free);
	map_release_with(&ledger->requests, stack_request_free);
	env_store_free(ledger->env);
	free(ledger->tallies.items);
	map_release_with(&ledger->runs, run_free);
	transcripts_free(ledger->transcripts);
	pairs_release(&ledger->marks);
	pairs_release(&ledger->pins);
	if (ledger->trail)
		trail_free(ledger->trail);
	if (ledger->repo)
		repo_free(ledger->repo);
	free(ledger->data_dir);
	free(ledger);
}
