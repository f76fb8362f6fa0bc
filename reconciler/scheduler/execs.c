#include "scheduler/execs.h"

#include <inttypes.h>
#include <sys/pidfd.h>

#include "base/file.h"
#include "base/json_bytes.h"
#include "base/text.h"
#include "ledger/transcripts.h"
#include "loop/alarm.h"
#include "plan/allowance.h"
#include "scheduler/preconditions.h"

enum { EXPIRY_INTERVAL_MS = 10 * 60 * 1000 };

/* How the trail words each kind of operation but a plain command. */
static const struct wording {
	const char *kind, *doing;
	const char *object; /* the member of the transcript's entry that follows, or NULL */
	bool ends_work;	    /* see transcripts_check_room() */
} wordings[] = {
	{ "read", "reading", "path" },
	{ "write", "writing", "path" },
	{ "edit", "editing", "path" },
	{ "list", "listing", "path" },
	{ "search", "searching", "path" },
	{ "copy-in", "copying files into", "path" },
	{ "copy-out", "copying files out of", "path" },
	{ "attach", "attaching to command", "id" },
	{ "kill", "signalling command", "id", .ends_work = true },
	{ "propose", "proposing its commits", .ends_work = true },
};

struct exec {
	struct execs *execs;
	char *key;
	uint64_t operation;
	struct action *action;
	struct pairs trailers;
	char *kind;		 /* as the transcript names it */
	struct masks masks;	 /* as of its start, for what the trail says of it */
	struct release *root_in; /* the release that it runs in, if it runs as root; or NULL */
	int caller;
	sd_event_source *caller_ending;
};

struct execs {
	struct loop *loop;
	struct ledger *ledger;
	const struct node *node;
	const struct scheduler *scheduler;
	struct map open;     /* the operation's number, as text -> struct exec */
	struct alarm expiry; /* of the transcripts of ended stacks */
};

/* NULL for a plain command. */
static const struct wording *find_wording(const char *kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(wordings); i++)
		if (text_equal(wordings[i].kind, kind))
			return &wordings[i];
	return NULL;
}

/* `details` are for the transcript, or NULL. */
static void close_exec(struct exec *exec, enum result result, const char *summary,
		       const json_t *details)
{
	struct execs *execs = exec->execs;
	scoped(outcome) outcome = { .result = result,
				    .summary = masks_apply_to_text(&exec->masks, summary) };
	owned(json) entry = json_pack("{ss}", "kind", exec->kind);

	json_object_update_missing(entry, (json_t *)details);
	transcripts_add(ledger_transcripts(execs->ledger), entry);
	ledger_end(execs->ledger, exec->operation, exec->action, &outcome, &exec->trailers);
	loop_wake(execs->loop);
	map_remove(&execs->open, exec->key);
	sd_event_source_disable_unref(exec->caller_ending);
	fd_close(&exec->caller);
	pairs_release(&exec->trailers);
	masks_release(&exec->masks);
	free(exec->kind);
	release_free(exec->root_in);
	action_free(exec->action);
	free(exec->key);
	free(exec);
}

static int on_caller_ended(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events UNUSED,
			   void *context)
{
	close_exec(context, RESULT_INTERRUPTED, "its caller ended before the command did", NULL);
	return 0;
}

static int check_target(const struct record *record, const char *service, struct error *err)
{
	if (service && !stack_service(record->release->spec, service))
		return error_set(err, FAULT_MISSING, "stack '%s' has no service '%s'", record->name,
				 service);
	return 0;
}

/* A stop takes a while, and until its end a new command could read the secret from the sandbox. */
static int check_secrets(const struct execs *execs, const struct record *record, struct error *err)
{
	if (record->restricting == RESTRICTING_NOTHING ||
	    node_check_host_secrets(execs->node, record, err) == 0)
		return 0;
	error_wrap(err, "stack '%s' is being stopped", record->name);
	err->kind = FAULT_TRANSIENT;
	return error_hint(err, "'paddock sync %s' waits until it runs again", record->name);
}

static int check_root(const struct execs *execs, struct release *release, const char *service,
		      struct error *err)
{
	const struct situation situation = scheduler_situation(execs->scheduler);
	const struct record record = { .name = release->spec->name, .release = release };
	const struct allowance allowance = allowance_of(&situation, &record);

	return allowance_check_root(&allowance, release, service, err);
}

static int check_room(const struct execs *execs, const struct record *record,
		      const struct exec_start *start, struct error *err)
{
	const struct wording *wording = find_wording(json_get_text(start->transcript, "kind"));

	return transcripts_check_room(ledger_transcripts(execs->ledger), record,
				      wording && wording->ends_work, err);
}

/* Text such as "reading /src/api.py", for the caller to free. It is masked before it is cut. */
static char *describe(struct exec *exec, const char *program, const json_t *details)
{
	const struct wording *wording = find_wording(exec->kind);
	const char *as_root = exec->root_in ? " as root" : "";

	if (!wording)
		return text_format("running %.200s%s%s", program, as_root,
				   json_get_flag(details, "detached") ? ", detached" : "");

	scoped(buffer) object = { 0 };
	scoped(error) ignored = { 0 };

	if (wording->object)
		json_get_bytes(details, wording->object, &object, &ignored);

	owned(char) masked = masks_apply_to_text(&exec->masks, buffer_text(&object));

	return text_format("%s%s%.200s%s", wording->doing, *masked ? " " : "", masked, as_root);
}

static struct exec *open_exec(struct execs *execs, const struct record *record,
			      const struct exec_start *start, struct release *root_in)
{
	struct transcripts *transcripts = ledger_transcripts(execs->ledger);
	const char *kind = json_get_text(start->transcript, "kind");
	struct exec *exec = xalloc(sizeof(*exec));

	transcripts_load_masks(transcripts, record, &exec->masks);
	masks_add_variables(&exec->masks, json_object_get(start->transcript, "env"));

	owned(char) program = masks_apply_to_text(&exec->masks, start->program);

	exec->execs = execs;
	exec->kind = text_copy(kind ? kind : action_name(ACTION_EXEC));
	exec->action = action_new(ACTION_EXEC, record->name, start->actor,
				  record->release->revision);
	exec->root_in = release_ref(root_in);
	exec->action->why = describe(exec, program, start->transcript);
	pairs_setf(&exec->trailers, "Paddock-Program", "%.200s", program);
	pairs_setf(&exec->trailers, "Paddock-Arguments", "sha256:%.64s", start->arguments);
	if (start->service)
		pairs_set(&exec->trailers, "Paddock-Service", start->service);
	if (json_get_text(start->transcript, "id"))
		pairs_set(&exec->trailers, "Paddock-Command",
			  json_get_text(start->transcript, "id"));
	if (root_in)
		pairs_set(&exec->trailers, "Paddock-User", "root");
	transcripts_add(transcripts, start->transcript);
	exec->operation = ledger_begin(execs->ledger, exec->action, &exec->trailers);
	exec->key = text_format("%" PRIu64, exec->operation);
	exec->caller = start->pid > 0 ? pidfd_open(start->pid, 0) : -1;
	if (exec->caller >= 0)
		sd_event_add_io(loop_events(execs->loop), &exec->caller_ending, exec->caller,
				EPOLLIN, on_caller_ended, exec);
	map_put(&execs->open, exec->key, exec);
	return exec;
}

int execs_begin(struct execs *execs, const struct exec_start *start, json_t **out,
		struct error *err)
{
	const struct record *record = NULL;

	if (require_running_record(execs->ledger, start->stack, &record, err) < 0 ||
	    check_target(record, start->service, err) < 0 ||
	    check_secrets(execs, record, err) < 0 || check_room(execs, record, start, err) < 0)
		return -1;

	struct record serving = *record;

	serving.release = node_serving_release(execs->node, record);

	bool root = start->root || service_is_root(serving.release->spec, start->service);

	if (root && check_root(execs, serving.release, start->service, err) < 0)
		return -1;

	owned(json) serving_json = record_to_json(&serving);
	struct exec *exec = open_exec(execs, record, start, root ? serving.release : NULL);

	loop_wake(execs->loop);
	if (ledger_flush(execs->ledger, err) < 0 ||
	    transcripts_check_written(ledger_transcripts(execs->ledger), err) < 0) {
		close_exec(exec, RESULT_FAILED, "its start could not be recorded", NULL);
		return -1;
	}
	*out = json_pack("{sI sO}", "operation", (json_int_t)exec->operation, "record",
			 serving_json);
	return 0;
}

static char *describe_end(const struct exec *exec, int exit_status)
{
	if (find_wording(exec->kind))
		return text_format("%s %s", exit_status ? "failed at" : "finished",
				   exec->action->why);
	if (pairs_get(&exec->trailers, "Paddock-Command"))
		return text_format("%s runs as detached command %s",
				   pairs_get(&exec->trailers, "Paddock-Program"),
				   pairs_get(&exec->trailers, "Paddock-Command"));
	return text_format("%s exited with status %d",
			   pairs_get(&exec->trailers, "Paddock-Program"), exit_status);
}

int execs_end(struct execs *execs, uint64_t operation, const struct exec_end *end,
	      struct error *err)
{
	owned(char) key = text_format("%" PRIu64, operation);
	struct exec *exec = map_get(&execs->open, key);

	if (!exec)
		return error_set(err, FAULT_MISSING, "operation %s is not an open exec", key);

	/* The status of a detached command has a commit of its own. */
	const bool has_status = !end->failure && !pairs_get(&exec->trailers, "Paddock-Command");
	const int status = has_status ? end->exit_status : 0;
	owned(char) ending = describe_end(exec, status);
	owned(json) details = json_object();

	json_object_update(details, (json_t *)end->transcript);
	if (has_status) {
		pairs_setf(&exec->trailers, "Paddock-Exit-Status", "%d", end->exit_status);
		json_object_set_new(details, "exit_status", json_integer(end->exit_status));
	}
	close_exec(exec,
		   end->interrupted	  ? RESULT_INTERRUPTED :
		   end->failure || status ? RESULT_FAILED :
					    RESULT_OK,
		   end->failure ? end->failure : ending, details);
	return ledger_flush(execs->ledger, err);
}

bool execs_has_lost_root(const struct execs *execs, uint64_t operation)
{
	owned(char) key = text_format("%" PRIu64, operation);
	const struct exec *exec = map_get(&execs->open, key);
	scoped(error) err = { 0 };

	/* A spec that cannot be read withdraws nothing. */
	return exec && exec->root_in &&
	       check_root(execs, exec->root_in, pairs_get(&exec->trailers, "Paddock-Service"),
			  &err) < 0 &&
	       err.kind == FAULT_DENIED;
}

void execs_interrupt(struct execs *execs, uint64_t operation, const char *why)
{
	owned(char) key = text_format("%" PRIu64, operation);
	struct exec *exec = map_get(&execs->open, key);

	if (exec)
		close_exec(exec, RESULT_INTERRUPTED, why, NULL);
}

static void expire_transcripts(void *context)
{
	struct execs *execs = context;
	size_t count = transcripts_expire(ledger_transcripts(execs->ledger));

	alarm_set(&execs->expiry, EXPIRY_INTERVAL_MS);
	if (count == 0)
		return;

	owned(action) action = action_new(ACTION_SWEEP, NULL, ACTOR_PADDOCK, NULL);

	action->why = text_format("deleting %zu transcript%s after 'keep_logs'", count,
				  plural(count));
	ledger_log(execs->ledger, action, RESULT_OK, NULL);
	loop_wake(execs->loop);
}

struct execs *execs_new(struct loop *loop, struct ledger *ledger, const struct node *node,
			const struct scheduler *scheduler)
{
	struct execs *execs = xalloc(sizeof(*execs));

	*execs = (struct execs){ loop, ledger, node, scheduler };
	alarm_init(&execs->expiry, loop_events(loop), expire_transcripts, execs);
	alarm_set(&execs->expiry, 0);
	return execs;
}

void execs_free(struct execs *execs)
{
	struct map open = execs->open;

	execs->open = (struct map){ 0 };
	list_each (entry, &open)
		close_exec(entry->value, RESULT_INTERRUPTED,
			   "the reconciler was stopped; the command may go on", NULL);
	alarm_release(&execs->expiry);
	map_release(&open);
	free(execs);
}
