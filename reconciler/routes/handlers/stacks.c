/* The routes that report on stacks, and that submit an action on one. */
#include "base/text.h"
#include "routes/continuation.h"
#include "routes/handlers.h"
#include "scheduler/disk_meter.h"
#include "scheduler/scheduler.h"
#include "status/status.h"

static void answer_with_status(const struct continued_call *call, const json_t *measured UNUSED)
{
	const struct status_sources *sources = &call->parts->status;
	scoped(error) err = { 0 };

	if (call->stack && status_check_name(sources, call->stack, &err) < 0)
		reply_error(&call->reply, &err);
	else
		reply_result(&call->reply, status_report(sources, call->stack));
}

int get_status(const struct call *call, struct error *err UNUSED)
{
	const struct continued_call continued = call_continued(call);

	disk_meter_refresh(call->parts->disk_meter, continue_with(&continued, answer_with_status));
	return 0;
}

int get_record(const struct call *call, struct error *err)
{
	const struct record *record = NULL;

	if (ledger_require_record(call->parts->ledger, call->parameter, &record, err) < 0)
		return -1;
	reply_result(&call->reply, record_to_json(record));
	return 0;
}

/* Serves every action that takes no arguments. The route's row says which one it is. */
int post_action(const struct call *call, struct error *err UNUSED)
{
	struct action *action = action_new(call->action, call->parameter, call->actor, NULL);

	action->why = text_copy("on request");
	scheduler_submit(call->parts->scheduler, action, call->reply);
	return 0;
}

int post_service(const struct call *call, struct error *err)
{
	owned(action) action = action_new(ACTION_SERVICE, call->parameter, call->actor, NULL);
	const json_t *given = json_object_get(call->body, "replica");
	int64_t replica = json_integer_value(given);
	const char *service = NULL;

	if (json_need_text(call->body, "service", &service, err) < 0)
		return -1;
	if (!verb_from_name(json_get_text(call->body, "verb"), &action->verb))
		return error_set(err, FAULT_USAGE, "'verb' must be start, stop or restart");
	if ((given && !json_is_integer(given)) || replica < 0 || replica > UINT16_MAX)
		return error_set(err, FAULT_USAGE, "'replica' takes a number from 1, or 0 for all");
	action->service = text_copy(service);
	action->replica = (unsigned)replica;
	action->why = replica ? text_format("%s %s/%u", verb_name(action->verb), service,
					    action->replica) :
				text_format("%s %s", verb_name(action->verb), service);
	scheduler_submit(call->parts->scheduler, take(action), call->reply);
	return 0;
}
