#include "scheduler/operation.h"

#include <assert.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/log.h"
#include "base/text.h"
#include "scheduler/order_remotes.h"
#include "spec/fields/quantity.h"
#include "spec/stack/build.h"
#include "spec/stack/stop.h"

/* What an executor's deadline allows for each kind of work. */
enum { MARGIN_S = 15 * 60, CHECK_S = 60, COPY_S = 2 * 60 * 60, PULL_S = 60 * 60 };
enum { SLOW_COPY_BYTES_PER_S = 20 << 20 };

struct operation *operation_begin(const struct operation_parts *parts, struct action *action,
				  struct reply reply)
{
	struct operation *operation = xalloc(sizeof(*operation));

	operation->parts = parts;
	operation->action = action;
	operation->reply = reply;
	operation->began_ms = clock_monotonic_ms();
	operation->started_us = clock_now_us();
	if (action_traits(action)->recording == RECORDED_IF_NOTABLE)
		return operation;
	if (!action->record_only) {
		operation->number = ledger_begin(parts->ledger, action, NULL);
		return operation;
	}
	operation->number = ledger_apply(parts->ledger, action);
	operation->outcome = (struct outcome){ .result = action_traits(action)->is_failure ?
								 RESULT_FAILED :
								 RESULT_OK,
					       .summary = text_copy(action->why) };
	operation->state = OPERATION_ENDED;
	loop_wake(parts->loop);
	return operation;
}

/* Commits the executor's outcome or, where it gave none, an interruption. */
static void conclude(struct operation *operation, const char *why_interrupted)
{
	const struct operation_parts *parts = operation->parts;

	assert(operation->state != OPERATION_ENDED && !operation->executor);
	if (operation->outcome.result == RESULT_STARTED) {
		operation->outcome.result = RESULT_INTERRUPTED;
		operation->outcome.summary = text_copy(why_interrupted);
	}
	operation->outcome.span = (struct span){ operation->started_us, clock_now_us() };
	disk_monitor_forget(parts->disks, operation->action->stack);
	if (!operation->number &&
	    (operation->outcome.result != RESULT_OK || operation->outcome.cut_short))
		operation->number = ledger_begin(parts->ledger, operation->action, NULL);
	if (operation->number)
		ledger_end(parts->ledger, operation->number, operation->action, &operation->outcome,
			   NULL);
	operation->state = OPERATION_ENDED;
	/* What was seen while the executor worked must not be planned on. */
	node_set_busy(parts->node, operation->action->stack, false);
	loop_wake(parts->loop);
}

static void on_progress(const char *text, void *context)
{
	struct operation *operation = context;

	text_set(&operation->progress, text);
}

static void read_outcome(struct operation *operation, const struct worker_reply *reply)
{
	scoped(error) err = { 0 };

	outcome_release(&operation->outcome);
	if (reply->result && outcome_from_json(reply->result, &operation->outcome, &err) < 0)
		log_warning("cannot read what an executor said: %s", err.text);
}

/* Records the digests that the executor has looked up. The next executor then does the work. */
static void record_pins(struct operation *operation)
{
	const struct action *cause = operation->action;
	owned(action) action = action_new(ACTION_PIN, cause->stack, cause->actor, cause->source);

	action->why = take(operation->outcome.summary);
	pairs_extend(&action->allotment.images, &operation->outcome.images);
	ledger_apply(operation->parts->ledger, action);
	outcome_release(&operation->outcome);
	operation->pinned = true;
	loop_wake(operation->parts->loop);
}

/* Another attempt would take as long, so this is a failure and not an interruption. */
static void fail_as_late(struct operation *operation)
{
	owned(char) limit = duration_format(operation->deadline_s);

	operation->outcome.result = RESULT_FAILED;
	operation->outcome.summary = text_format("it did not finish in %s%s%s", limit,
						 operation->progress ? ", and was last " : "",
						 operation->progress ? operation->progress : "");
}

/* The stack has been stopped. The rest of its removal follows once the start is durable. */
static void await_recording(struct operation *operation)
{
	outcome_release(&operation->outcome);
	operation->stop_only = false;
	node_set_busy(operation->parts->node, operation->action->stack, false);
	loop_wake(operation->parts->loop);
}

static void on_done(const struct worker_reply *reply, void *context)
{
	struct operation *operation = context;
	owned(char) died = reply->how ? text_format("the executor %s", reply->how) :
					text_format("the executor gave no outcome: %s",
						    reply->failure ? reply->failure->text :
								     "its reply is malformed");

	operation->executor = NULL;
	operation->state = OPERATION_PENDING;
	failpoint("daemon.executor-ended");
	read_outcome(operation, reply);
	if (reply->ending == WORKER_LATE && !operation->cancelled &&
	    operation->outcome.result == RESULT_STARTED)
		fail_as_late(operation);
	if (operation->stop_only && operation->outcome.result == RESULT_OK) {
		await_recording(operation);
		return;
	}
	if (operation->outcome.result == RESULT_OK && operation->outcome.images.count > 0) {
		record_pins(operation);
		if (!operation->cancelled)
			return;
	}
	conclude(operation, operation->cancelled ? operation->cancelled : died);
}

/* Each wait inside has its own limit; this one only catches an executor that is stuck. */
static int64_t deadline_s(const struct order *order)
{
	if (!order->record)
		return MARGIN_S;

	const struct stack *spec = order->record->release->spec;
	int64_t seconds = MARGIN_S + (int64_t)spec->verify.count * CHECK_S + spec->build.timeout_s;

	if (order_traits(order)->copies_data || order->record->checkpoints.before_update.id ||
	    order->record->fork_copy)
		seconds += COPY_S;
	list_each (service, &spec->services)
		seconds += 2 * service->timeout_s + 2 * stop_timeout_s(service) +
			   service->build.timeout_s + (service->init.argv.count ? MARGIN_S : 0) +
			   (service_has_image(service) ? PULL_S : 0) +
			   (service_has_dockerfile(service) ?
				    build_settings(spec, service)->timeout_s :
				    0);
	/* What the update stops was started with the settings of the release before. */
	if (order->record->fallback)
		list_each (service, &order->record->fallback->spec->services)
			seconds += 2 * stop_timeout_s(service);
	seconds += order_remotes_deadline_s(order);
	/* A change of the disk cap may copy all of the data. */
	return seconds + spec->capacity.disk_bytes / SLOW_COPY_BYTES_PER_S;
}

static void list_unpinned(const struct action *action, const struct record *record,
			  struct strings *references)
{
	list_each (service, &record->release->spec->services) {
		const char *reference = service->image;

		if (reference && record_lacks_pin(record, reference, action->retry) &&
		    !pairs_get(&action->allotment.images, reference) &&
		    !strings_contain(references, reference))
			strings_add(references, reference);
	}
}

/* Fails the operation, and returns true, if the `env` values of its request are lost. */
static bool fail_without_env(struct operation *operation, const struct record *record)
{
	scoped(error) err = { 0 };

	if (ledger_check_env(operation->parts->ledger, record->release, &err) == 0)
		return false;
	operation->outcome.result = RESULT_FAILED;
	operation->outcome.transient = operation->outcome.lacks_data = true;
	text_move(&operation->outcome.summary, text_one_line(err.text));
	conclude(operation, NULL);
	return true;
}

void operation_load(struct operation *operation)
{
	const struct operation_parts *parts = operation->parts;
	const struct action *action = operation->action;
	struct order order = {
		.kind = action->kind,
		.data_dir = parts->setup->data_dir,
		.secrets_dir = parts->setup->config->secrets_dir,
		.host_capacity = parts->setup->config->limits.capacity,
		.build_cache_bytes = parts->setup->config->limits.build_cache_bytes,
		.prefers_pool = node_prefers_pool(parts->node),
		.stack = action->stack,
		.record = action->orphan ? NULL :
					   map_get(ledger_records(parts->ledger), action->stack),
		.retry = action->retry,
		.repeats_failed = action->repeats_failed,
		.stop_only = operation->stop_only,
		.verb = action->verb,
		.service = action->service,
		.replica = action->replica,
		.snapshot = action->allotment.snapshot,
		.state = action->state,
		.checkpoint = action->allotment.checkpoint,
		.restored = action->restored,
		.copy = action->copy,
		.registries = { parts->setup->config->limits.images,
				parts->setup->config->registry_auth_file },
	};
	scoped(strings) unpinned = { 0 };

	assert(operation->state == OPERATION_PENDING);
	if (order.record && order_starts_services(&order) &&
	    fail_without_env(operation, order.record))
		return;
	if (order.record && order_starts_services(&order) && !operation->pinned)
		list_unpinned(action, order.record, &unpinned);
	if (unpinned.count > 0) {
		order.kind = ACTION_PIN;
		order.unpinned = unpinned;
	}
	if (order_starts_services(&order) &&
	    github_tokens_are_awaited(parts->tokens, order.record, operation->began_ms)) {
		text_set(&operation->progress, "waiting for a GitHub token");
		return;
	}
	text_set(&operation->progress, NULL);
	github_tokens_fill_order(parts->tokens, &order);

	owned(json) remotes = order_remotes(parts->setup, &order);

	order.remotes = remotes;
	operation->deadline_s = failpoint_number("executor.deadline", deadline_s(&order));

	owned(json) json = order_to_json(&order);
	const struct worker_request request = {
		.kind = action_name(order.kind),
		.subject = action->stack,
		.arguments = json,
		.timeout_ms = operation->deadline_s * 1000,
		.held = true,
		.progress = on_progress,
		.done = on_done,
		.context = operation,
	};

	operation->executor = worker_start(loop_events(parts->loop), WORKER_NODE, &request);
	operation->state = OPERATION_HELD;
}

void operation_launch(struct operation *operation)
{
	const struct operation_parts *parts = operation->parts;

	if (operation->state != OPERATION_HELD)
		return;
	failpoint("daemon.start-recorded");
	worker_proceed(operation->executor);
	operation->state = OPERATION_RUNNING;
	operation->has_acted = true;
	node_set_busy(parts->node, operation->action->stack, true);
}

bool operation_is_new_removal(const struct operation *operation)
{
	return action_ends_stack(operation->action->kind) && operation->state == OPERATION_HELD &&
	       !operation->has_acted;
}

static void refuse(struct operation *operation, const struct error *cause)
{
	scoped(error) err = { 0 };

	error_set(&err, FAULT_TRANSIENT, "nothing is erased off the record: %s", cause->text);
	reply_error(&operation->reply, &err);
	operation->reply = (struct reply){ 0 };
	operation->outcome = (struct outcome){ .result = RESULT_FAILED,
					       .summary = text_one_line(err.text),
					       .never_began = true };
	conclude(operation, NULL);
}

void operation_launch_unrecorded(struct operation *operation, const struct error *cause)
{
	const struct action *action = operation->action;

	if (operation->state != OPERATION_HELD)
		return;
	if (action_traits(action)->unrecorded == UNRECORDED_ALL) {
		operation_launch(operation);
		return;
	}
	worker_free(take(operation->executor));
	operation->state = OPERATION_PENDING;
	if (action->kind == ACTION_ERASE && operation->reply.send) {
		refuse(operation, cause);
	} else if (action_traits(action)->unrecorded == UNRECORDED_STOP_ONLY &&
		   !operation->has_acted) {
		operation->stop_only = true;
		operation_load(operation);
		operation_launch(operation);
	} else {
		text_set(&operation->progress, "waiting until the audit trail can be written");
	}
}

void operation_cancel(struct operation *operation, const char *why)
{
	if (operation->state == OPERATION_ENDED || operation->cancelled)
		return;
	operation->cancelled = text_copy(why);
	if (operation->executor)
		worker_kill(operation->executor);
	else
		conclude(operation, why);
}

json_t *operation_to_json(const struct operation *operation)
{
	const char *stack = operation->action->stack;
	json_t *json = json_pack("{sI ss ss#}", "operation", (json_int_t)operation->number,
				 "action", action_name(operation->action->kind), "stack", stack,
				 (int)record_key_name_length(stack));

	json_object_set_new(json, "started_us", json_integer(operation->started_us));
	json_object_update_new(json, outcome_to_json(&operation->outcome));
	json_object_del(json, "lacks_data");
	json_object_del(json, "checkpointed");
	json_object_del(json, "cut_short");
	if (operation->action->allotment.checkpoint.name && operation->outcome.result == RESULT_OK)
		json_object_set_new(json, "checkpoint",
				    json_text(operation->action->allotment.checkpoint.name));
	return json;
}

void operation_free(struct operation *operation)
{
	worker_free(take(operation->executor));
	if (operation->state != OPERATION_ENDED)
		conclude(operation, "the reconciler was stopped");
	reply_result(&operation->reply, operation_to_json(operation));
	action_free(operation->action);
	outcome_release(&operation->outcome);
	free(operation->progress);
	free(operation->cancelled);
	free(operation);
}
