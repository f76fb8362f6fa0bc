#include "scheduler/detached/recording.h"

#include "base/text.h"

static char *topic_of(const struct detached_command *command)
{
	return text_format("command %s", command->id);
}

void recording_expect_end(struct ledger *ledger, const struct detached_command *command)
{
	owned(char) topic = topic_of(command);

	ledger_set_mark(ledger, topic, "running");
}

void recording_cancel(struct ledger *ledger, const struct detached_command *command)
{
	owned(char) topic = topic_of(command);

	ledger_remove_mark(ledger, topic);
}

static char *describe_end(const struct detached_command *command, const char *program)
{
	const struct detached_end *end = &command->end;
	struct buffer text = { 0 };

	buffer_printf(&text, "detached command %s, %.200s, ", command->id, program);
	if (end->exit_status < 0)
		buffer_add_text(&text, "ended");
	else
		buffer_printf(&text, "exited with status %d", end->exit_status);
	if (end->cause)
		buffer_printf(&text, ": %s", end->cause);
	return buffer_take(&text);
}

static void commit_end(struct ledger *ledger, const struct detached_command *command)
{
	const json_t *argv = json_object_get(command->start, "argv");
	const char *program = json_string_value(json_array_get(argv, 0));
	const int status = command->end.exit_status;
	owned(action) action = action_new(ACTION_EXEC, detached_command_text(command, "stack"),
					  detached_command_text(command, "actor"),
					  detached_command_text(command, "revision"));
	scoped(pairs) trailers = { 0 };

	action->why = describe_end(command, program);
	pairs_set(&trailers, "Paddock-Command", command->id);
	pairs_setf(&trailers, "Paddock-Program", "%.200s", program);
	if (status >= 0)
		pairs_setf(&trailers, "Paddock-Exit-Status", "%d", status);
	ledger_log(ledger, action,
		   status < 0 ? RESULT_INTERRUPTED :
		   status > 0 ? RESULT_FAILED :
				RESULT_OK,
		   &trailers);
}

bool recording_add_end(const struct command_parts *parts, const struct detached_command *command)
{
	owned(char) topic = topic_of(command);

	if (!ledger_mark(parts->ledger, topic))
		return false;
	ledger_remove_mark(parts->ledger, topic);
	commit_end(parts->ledger, command);
	return true;
}
