/* The routes that make, list and restore backups. */
#include "backups/backups.h"

#include "model/backup_work.h"
#include "routes/continuation.h"
#include "routes/handlers.h"

int get_backups(const struct call *call, struct error *err)
{
	const struct backup_config *config = &call->parts->setup->config->backup;
	const char *stack = NULL;

	if (json_allow_text(call->body, "stack", &stack, err) < 0 ||
	    backup_require_config(config, err) < 0)
		return -1;

	const struct backup_work work = { .config = *config, .stack = (char *)stack };

	return call_pass_to_worker(call, "list-backups", backup_work_to_json(&work), err);
}

int post_backup(const struct call *call, struct error *err)
{
	struct backup_request request = { .actor = call->actor,
					  .why = "on request",
					  .reply = call->reply };
	bool of_host = false;

	if (json_allow_text(call->body, "stack", &request.stack, err) < 0 ||
	    json_allow_flag(call->body, "host", &of_host, err) < 0)
		return -1;
	if (of_host == (request.stack != NULL))
		return error_set(err, FAULT_USAGE, "the request needs either 'stack' or 'host'");
	backups_add(call->parts->backups, &request);
	return 0;
}

int post_backup_restore(const struct call *call, struct error *err)
{
	struct backup_request request = { .restores = true, .actor = call->actor };
	struct continued_call continued = call_continued(call);

	if (json_need_text(call->body, "stack", &request.stack, err) < 0 ||
	    json_allow_text(call->body, "id", &request.id, err) < 0)
		return -1;
	continued.stack = (char *)request.stack;
	request.reply = continue_with(&continued, answer_when_settled);
	backups_add(call->parts->backups, &request);
	return 0;
}
