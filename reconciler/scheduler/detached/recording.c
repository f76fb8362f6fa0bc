#include "scheduler/detached/recording.h"

#include <fcntl.h>

#include "base/text.h"
#include "ledger/transcripts.h"
#include "supervision/detached/output.h"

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

static char *describe_end(const struct detached_command *command)
{
	const struct detached_end *end = &command->end;
	struct buffer text = { 0 };

	buffer_printf(&text, "detached command %s ", command->id);
	if (end->exit_status < 0)
		buffer_add_text(&text, "ended");
	else
		buffer_printf(&text, "exited with status %d", end->exit_status);
	if (end->cause)
		buffer_printf(&text, ": %s", end->cause);
	return buffer_take(&text);
}

static json_t *transcribe_end(const struct detached_command *command)
{
	json_t *entry = json_pack("{ss sb ss}", "kind", "exec", "detached", true, "id",
				  command->id);
	owned_fd file = detached_open(command->directory, DETACHED_OUTPUT, O_RDONLY);
	scoped(head_tail) output = { 0 };

	if (command->end.exit_status >= 0)
		json_object_set_new(entry, "exit_status", json_integer(command->end.exit_status));
	if (command->end.cause)
		json_object_set_new(entry, "cause", json_text(command->end.cause));
	if (file >= 0 && output_file_summarise(file, &output) == 0)
		json_object_set_new(entry, "stdout", head_tail_to_json(&output));
	return entry;
}

static enum result result_of(const struct detached_end *end)
{
	if (end->exit_status < 0)
		return RESULT_INTERRUPTED;
	return end->exit_status == 0 ? RESULT_OK : RESULT_FAILED;
}

static void commit_end(struct ledger *ledger, const struct detached_command *command)
{
	owned(action) action = action_new(ACTION_EXEC, detached_command_text(command, "stack"),
					  detached_command_text(command, "actor"),
					  detached_command_text(command, "revision"));
	owned(json) entry = transcribe_end(command);
	scoped(pairs) trailers = { 0 };

	action->why = describe_end(command);
	pairs_set(&trailers, "Paddock-Command", command->id);
	if (command->end.exit_status >= 0)
		pairs_setf(&trailers, "Paddock-Exit-Status", "%d", command->end.exit_status);
	transcripts_add(ledger_transcripts(ledger), entry);
	ledger_log(ledger, action, result_of(&command->end), &trailers);
}

bool recording_add_end(struct ledger *ledger, const struct detached_command *command)
{
	owned(char) topic = topic_of(command);

	if (!ledger_mark(ledger, topic))
		return false;
	ledger_remove_mark(ledger, topic);
	commit_end(ledger, command);
	return true;
}
