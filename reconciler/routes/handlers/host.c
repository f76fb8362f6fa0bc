/* The routes that concern the whole host: health, sync, sweep, plan and confirm. */
#include "routes/handlers.h"
#include "routes/signin/sign_ins.h"
#include "scheduler/dry_run.h"
#include "scheduler/scheduler.h"
#include "status/awaited.h"

int get_health(const struct call *call, struct error *err UNUSED)
{
	reply_result(&call->reply, json_pack("{sb}", "ok", true));
	return 0;
}

int post_sync(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	struct sync_options sync = { .fetch = true };

	if (json_allow_text(call->body, "stack", &sync.stack, err) < 0 ||
	    json_allow_flag(call->body, "fetch", &sync.fetch, err) < 0 ||
	    json_allow_flag(call->body, "retry", &sync.retry, err) < 0 ||
	    caller_check(parts, call->caller, ACCESS_DEVELOPER, sync.stack, err) < 0)
		return -1;
	if (!call->caller->admin) {
		sync.fetch = false;
		/*
		 * A retry of a waiting stack also retries those that it waits for, which the caller
		 * may not own.
		 */
		sync.retry = sync.retry && !scheduler_deferred(parts->scheduler, sync.stack);
	}
	if (sync.fetch)
		sign_ins_recheck(parts->sign_ins);
	status_await_sync(&parts->status, parts->waiters, &sync, call->reply);
	return 0;
}

int post_sweep(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	json_t *planned = NULL;
	bool dry_run = false;

	if (json_allow_flag(call->body, "dry_run", &dry_run, err) < 0)
		return -1;
	if (dry_run) {
		if (scheduler_explain_sweep(parts->scheduler, &planned, err) < 0)
			return -1;
		reply_result(&call->reply, planned);
		return 0;
	}
	if (scheduler_sweep(parts->scheduler, err) < 0)
		return -1;
	status_await_sync(&parts->status, parts->waiters, &(struct sync_options){ 0 }, call->reply);
	return 0;
}

struct pending_plan {
	const struct route_parts *parts;
	struct reply reply;
};

static void on_forecast(const struct forecast *forecast, const struct error *failure, void *context)
{
	struct pending_plan *pending = context;

	if (failure)
		reply_error(&pending->reply, failure);
	else
		tracker_finish_plan(pending->parts->tracker,
				    scheduler_explain(pending->parts->scheduler, forecast->desired,
						      forecast->records),
				    pending->reply);
	free(pending);
}

/* A person gets the plan for what has been fetched, and so cannot make the host fetch. */
static int plan_for_person(const struct call *call, const char *revision, struct error *err)
{
	const struct route_parts *parts = call->parts;

	if (revision) {
		error_set(err, FAULT_DENIED, "no role of a person allows a plan for a 'revision'");
		return error_hint(err, "it needs root, or an administrator's API key");
	}
	if (tracker_require_main(parts->tracker, err) < 0)
		return -1;
	tracker_finish_plan(parts->tracker,
			    scheduler_explain(parts->scheduler, tracker_desired(parts->tracker),
					      ledger_records(parts->ledger)),
			    call->reply);
	return 0;
}

int post_plan(const struct call *call, struct error *err)
{
	const char *revision = NULL;

	if (json_allow_text(call->body, "revision", &revision, err) < 0)
		return -1;
	if (call->caller->session_id)
		return plan_for_person(call, revision, err);

	struct pending_plan *pending = xalloc(sizeof(*pending));

	*pending = (struct pending_plan){ call->parts, call->reply };
	tracker_forecast(call->parts->tracker, revision, on_forecast, pending);
	return 0;
}

int post_confirm(const struct call *call, struct error *err)
{
	scoped(strings) stacks = { 0 };
	const char *revision = NULL;

	if (json_allow_strings(call->body, "stacks", &stacks, err) < 0)
		return -1;
	if (stacks.count == 0)
		return error_set(err, FAULT_USAGE,
				 "the request needs 'stacks', as a list of names");
	if (json_allow_text(call->body, "revision", &revision, err) < 0 ||
	    tracker_confirm(call->parts->tracker, &stacks, revision, call->actor, err) < 0)
		return -1;
	status_await_sync(&call->parts->status, call->parts->waiters, &(struct sync_options){ 0 },
			  call->reply);
	return 0;
}
