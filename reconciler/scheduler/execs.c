#include "scheduler/execs.h"

#include <inttypes.h>
#include <sys/pidfd.h>

#include "base/file.h"
#include "base/text.h"
#include "plan/allowance.h"
#include "scheduler/preconditions.h"

struct exec {
	struct execs *execs;
	char *key;
	uint64_t operation;
	struct action *action;
	struct pairs trailers;
	struct release *root_in; /* the release that it runs in, if it runs as root; or NULL */
	int caller;
	sd_event_source *caller_ending;
};

struct execs {
	struct loop *loop;
	struct ledger *ledger;
	const struct node *node;
	const struct scheduler *scheduler;
	struct map open; /* the operation's number, as text -> struct exec */
};

static void close_exec(struct exec *exec, enum result result, const char *summary)
{
	struct execs *execs = exec->execs;
	scoped(outcome) outcome = { .result = result, .summary = text_copy(summary) };

	ledger_end(execs->ledger, exec->operation, exec->action, &outcome, &exec->trailers);
	loop_wake(execs->loop);
	map_remove(&execs->open, exec->key);
	sd_event_source_disable_unref(exec->caller_ending);
	fd_close(&exec->caller);
	pairs_release(&exec->trailers);
	release_free(exec->root_in);
	action_free(exec->action);
	free(exec->key);
	free(exec);
}

static int on_caller_ended(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events UNUSED,
			   void *context)
{
	close_exec(context, RESULT_INTERRUPTED, "its caller ended before the command did");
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

static struct exec *open_exec(struct execs *execs, const struct record *record,
			      const struct exec_start *start, struct release *root_in)
{
	struct exec *exec = xalloc(sizeof(*exec));

	exec->execs = execs;
	exec->action = action_new(ACTION_EXEC, record->name, start->actor,
				  record->release->revision);
	exec->action->why = text_format("running %.200s%s", start->program,
					root_in ? " as root" : "");
	exec->root_in = release_ref(root_in);
	pairs_setf(&exec->trailers, "Paddock-Program", "%.200s", start->program);
	pairs_setf(&exec->trailers, "Paddock-Arguments", "sha256:%.64s", start->arguments);
	if (start->service)
		pairs_set(&exec->trailers, "Paddock-Service", start->service);
	if (root_in)
		pairs_set(&exec->trailers, "Paddock-User", "root");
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
	    check_target(record, start->service, err) < 0 || check_secrets(execs, record, err) < 0)
		return -1;

	struct record serving = *record;

	/* While an update waits for a build or an image, what runs is the release before it. */
	if (record->fallback && !node_has_artifacts(execs->node, record))
		serving.release = record->fallback;

	bool root = start->root || service_is_root(serving.release->spec, start->service);

	if (root && check_root(execs, serving.release, start->service, err) < 0)
		return -1;

	owned(json) serving_json = record_to_json(&serving);
	struct exec *exec = open_exec(execs, record, start, root ? serving.release : NULL);

	loop_wake(execs->loop);
	if (ledger_flush(execs->ledger, err) < 0) {
		close_exec(exec, RESULT_FAILED, "its start could not be recorded");
		return -1;
	}
	*out = json_pack("{sI sO}", "operation", (json_int_t)exec->operation, "record",
			 serving_json);
	return 0;
}

int execs_end(struct execs *execs, uint64_t operation, const struct exec_end *end,
	      struct error *err)
{
	owned(char) key = text_format("%" PRIu64, operation);
	struct exec *exec = map_get(&execs->open, key);

	if (!exec)
		return error_set(err, FAULT_MISSING, "operation %s is not an open exec", key);

	owned(char) ending = text_format("%s exited with status %d",
					 pairs_get(&exec->trailers, "Paddock-Program"),
					 end->exit_status);

	if (!end->failure)
		pairs_setf(&exec->trailers, "Paddock-Exit-Status", "%d", end->exit_status);
	close_exec(exec,
		   end->interrupted		    ? RESULT_INTERRUPTED :
		   end->failure || end->exit_status ? RESULT_FAILED :
						      RESULT_OK,
		   end->failure ? end->failure : ending);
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
		close_exec(exec, RESULT_INTERRUPTED, why);
}

struct execs *execs_new(struct loop *loop, struct ledger *ledger, const struct node *node,
			const struct scheduler *scheduler)
{
	struct execs *execs = xalloc(sizeof(*execs));

	*execs = (struct execs){ loop, ledger, node, scheduler };
	return execs;
}

void execs_free(struct execs *execs)
{
	struct map open = execs->open;

	execs->open = (struct map){ 0 };
	list_each (entry, &open)
		close_exec(entry->value, RESULT_INTERRUPTED,
			   "the reconciler was stopped; the command may go on");
	map_release(&open);
	free(execs);
}
