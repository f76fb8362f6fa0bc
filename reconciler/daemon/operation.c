#include "daemon/operation.h"

#include <string.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/log.h"
#include "base/text.h"
#include "daemon/lender.h"
#include "runtime/watch.h"

enum { MARGIN_S = 15 * 60, CHECK_S = 60, SNAPSHOT_S = 2 * 60 * 60, PULL_S = 60 * 60 };

struct operation *operation_begin(struct daemon *daemon, struct action *action, struct reply reply)
{
	struct operation *operation = xalloc(sizeof(*operation));

	operation->daemon = daemon;
	operation->action = action;
	operation->reply = reply;
	operation->began_ms = clock_monotonic_ms();
	operation->started_us = clock_now_us();
	if (!action->on_paper) {
		operation->number = ledger_begin(daemon->ledger, action, NULL);
		return operation;
	}
	operation->number = ledger_enact(daemon->ledger, action);
	operation->outcome = (struct outcome){ .result = RESULT_OK,
					       .summary = text_copy(action->why) };
	operation->over = true;
	daemon_wake(daemon);
	return operation;
}

/* Commits the executor's outcome or, where it gave none, an interruption. */
static void conclude(struct operation *operation, const char *why_interrupted)
{
	struct daemon *daemon = operation->daemon;

	if (operation->outcome.result == RESULT_STARTED) {
		operation->outcome.result = RESULT_INTERRUPTED;
		operation->outcome.summary = text_copy(why_interrupted);
	}
	operation->outcome.span = (struct span){ operation->started_us, clock_now_us() };
	pairs_remove(&daemon->storage_faults, operation->action->stack);
	ledger_end(daemon->ledger, operation->number, operation->action, &operation->outcome, NULL);
	operation->over = true;
	/* What was seen while the executor worked must not be planned on. */
	if (daemon->watch)
		watch_set_busy(daemon->watch, operation->action->stack, false);
	daemon_wake(daemon);
}

static void on_line(const char *line, void *context)
{
	struct operation *operation = context;
	scoped(error) err = { 0 };
	owned(json) json = NULL;

	if (json_parse(line, strlen(line), &json, &err) == 0 && json_get_text(json, "progress")) {
		text_set(&operation->progress, json_get_text(json, "progress"));
		return;
	}
	outcome_release(&operation->outcome);
	if (!json || outcome_from_json(json, &operation->outcome, &err) < 0)
		log_warning("cannot read what an executor said: %s", err.text);
}

/* The operation stays open, and the queue launches it again once the pins are on the disk. */
static void pin(struct operation *operation)
{
	const struct action *cause = operation->action;
	owned(action) action = action_new(ACTION_PIN, cause->stack, cause->actor, cause->source);

	action->why = take(operation->outcome.summary);
	pairs_extend(&action->allotment.images, &operation->outcome.images);
	ledger_enact(operation->daemon->ledger, action);
	outcome_release(&operation->outcome);
	operation->pinned = true;
	daemon_wake(operation->daemon);
}

static void on_ended(const struct child_end *end, void *context)
{
	struct operation *operation = context;
	owned(char) died = text_format("the executor %s", end->how);

	operation->executor = NULL;
	failpoint("daemon.executor-ended");
	if (operation->outcome.result == RESULT_OK && operation->outcome.images.count > 0) {
		pin(operation);
		if (!operation->cancelled)
			return;
	}
	conclude(operation, operation->cancelled ? operation->cancelled : died);
}

/* Each wait inside has its own limit; this one only catches an executor that is stuck. */
static int64_t deadline_ms(const struct order *order)
{
	if (!order->record)
		return (int64_t)MARGIN_S * 1000;
	if (order->kind == ACTION_SNAPSHOT)
		return (int64_t)SNAPSHOT_S * 1000;

	const struct stack *spec = order->record->release->spec;
	int64_t seconds = MARGIN_S + (int64_t)spec->verify.count * CHECK_S + spec->build.timeout_s;

	list_each (service, &spec->services)
		seconds += 2 * service->timeout_s + service->build.timeout_s +
			   (service->init.argv.count ? MARGIN_S : 0) +
			   (service->image ? PULL_S : 0);
	return seconds * 1000;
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

void operation_load(struct operation *operation)
{
	struct daemon *daemon = operation->daemon;
	const struct action *action = operation->action;
	struct order order = {
		.kind = action->kind,
		.data_dir = daemon->data_dir,
		.secrets_dir = daemon->config->secrets_dir,
		.host_capacity = daemon->config->limits.capacity,
		.stack = action->stack,
		.record = action->orphan ? NULL : map_get(&daemon->ledger->records, action->stack),
		.retry = action->retry,
		.verb = action->verb,
		.service = action->service,
		.replica = action->replica,
		.snapshot = action->allotment.snapshot,
		.state = action->state,
		.registries = { daemon->config->limits.images, daemon->config->registry_auth_file },
	};
	scoped(strings) unpinned = { 0 };

	if (order.record && order_starts_services(&order) && !operation->pinned)
		list_unpinned(action, order.record, &unpinned);
	if (unpinned.count > 0) {
		order.kind = ACTION_PIN;
		order.unpinned = unpinned;
	}
	if (order_starts_services(&order) &&
	    lender_is_awaited(daemon->lender, order.record, operation->began_ms)) {
		text_set(&operation->progress, "waiting for a GitHub token");
		return;
	}
	text_set(&operation->progress, NULL);
	lender_brief(daemon->lender, &order);

	owned(json) json = order_to_json(&order);
	owned(char) input = json_canonical(json);
	const struct child_options options = {
		.input = input,
		.timeout_ms = deadline_ms(&order),
		.shares_stderr = true,
		.held = true,
		.line = on_line,
		.ended = on_ended,
		.context = operation,
	};
	scoped(process) process = { 0 };
	scoped(error) err = { 0 };

	/* This very program, even if an upgrade has replaced its file. The last two are for ps. */
	strings_add_many(&process.argv, "/proc/self/exe", "executor", action_name(order.kind),
			 action->stack);
	if (child_start(daemon->loop, &process, &options, &operation->executor, &err) < 0)
		conclude(operation, err.text);
}

void operation_launch(struct operation *operation, bool allowed)
{
	struct daemon *daemon = operation->daemon;

	if (!operation->executor || !child_is_held(operation->executor))
		return;
	if (!allowed) {
		child_free(take(operation->executor));
		return;
	}
	failpoint("daemon.start-recorded");
	child_let_go(operation->executor);
	if (daemon->watch)
		watch_set_busy(daemon->watch, operation->action->stack, true);
}

void operation_cancel(struct operation *operation, const char *why)
{
	if (operation->over || operation->cancelled)
		return;
	operation->cancelled = text_copy(why);
	if (operation->executor)
		child_kill(operation->executor);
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
	return json;
}

void operation_free(struct operation *operation)
{
	child_free(take(operation->executor));
	if (!operation->over)
		conclude(operation, "the reconciler was stopped");
	reply_result(&operation->reply, operation_to_json(operation));
	action_free(operation->action);
	outcome_release(&operation->outcome);
	free(operation->progress);
	free(operation->cancelled);
	free(operation);
}
