/* Looking at stacks, and acting on one. */
#include "base/text.h"
#include "routes/handlers.h"
#include "scheduler/scheduler.h"
#include "status/status.h"

int get_status(const struct request *request, struct error *err)
{
	if (request->parameter && report_check_name(request->daemon, request->parameter, err) < 0)
		return -1;
	reply_result(&request->reply, report_status(request->daemon, request->parameter));
	return 0;
}

int get_record(const struct request *request, struct error *err)
{
	const struct record *record = NULL;

	if (ledger_require_record(request->daemon->ledger, request->parameter, &record, err) < 0)
		return -1;
	reply_result(&request->reply, record_to_json(record));
	return 0;
}

static int submit(const struct request *request, enum action_kind kind)
{
	struct action *action = action_new(kind, request->parameter, request->actor, NULL);

	action->why = text_copy("on request");
	scheduler_submit(request->daemon->scheduler, action, request->reply);
	return 0;
}

int post_verify(const struct request *request, struct error *err UNUSED)
{
	return submit(request, ACTION_VERIFY);
}

int post_snapshot(const struct request *request, struct error *err UNUSED)
{
	return submit(request, ACTION_SNAPSHOT);
}

int post_renew(const struct request *request, struct error *err UNUSED)
{
	return submit(request, ACTION_RENEW);
}

int post_rotate(const struct request *request, struct error *err UNUSED)
{
	return submit(request, ACTION_ROTATE);
}

int post_erase(const struct request *request, struct error *err UNUSED)
{
	return submit(request, ACTION_ERASE);
}

int post_recreate(const struct request *request, struct error *err UNUSED)
{
	return submit(request, ACTION_RECREATE);
}

int post_service(const struct request *request, struct error *err)
{
	owned(action) action = action_new(ACTION_SERVICE, request->parameter, request->actor, NULL);
	const json_t *given = json_object_get(request->body, "replica");
	int64_t replica = json_integer_value(given);
	const char *service = NULL;

	if (request_need_text(request, "service", &service, err) < 0)
		return -1;
	if (!verb_from_name(json_get_text(request->body, "verb"), &action->verb))
		return error_set(err, FAULT_USAGE, "'verb' must be start, stop or restart");
	if ((given && !json_is_integer(given)) || replica < 0 || replica > UINT16_MAX)
		return error_set(err, FAULT_USAGE, "'replica' takes a number from 1, or 0 for all");
	action->service = text_copy(service);
	action->replica = (unsigned)replica;
	action->why = replica ? text_format("%s %s/%u", verb_name(action->verb), service,
					    action->replica) :
				text_format("%s %s", verb_name(action->verb), service);
	scheduler_submit(request->daemon->scheduler, take(action), request->reply);
	return 0;
}
