#include "scheduler/detached/command.h"

#include <fcntl.h>

#include "base/random.h"
#include "base/text.h"
#include "base/tree.h"

enum { VERSION = 1, ID_BYTES = 4 };

static struct detached_command *new_command(const char *data_dir, const char *id)
{
	struct detached_command *command = xalloc(sizeof(*command));

	*command = (struct detached_command){ text_copy(id), detached_directory(data_dir, id),
					      .control = -1 };
	return command;
}

static char *unused_id(const char *data_dir)
{
	for (;;) {
		owned(char) id = random_hex(ID_BYTES);
		owned(char) directory = detached_directory(data_dir, id);

		if (!file_exists(directory))
			return take(id);
	}
}

int detached_command_make(const char *data_dir, json_t *start, struct detached_command **out,
			  struct error *err)
{
	owned(char) id = unused_id(data_dir);
	owned(detached_command) command = new_command(data_dir, id);
	owned(char) path = text_format("%s/" DETACHED_START, command->directory);
	const struct file_options options = { .mode = 0600, .durable = true };
	scoped(error) ignored = { 0 };

	command->start = start;
	json_object_set_new(start, "version", json_integer(VERSION));
	if (detached_make(command->directory, err) < 0 ||
	    json_write(path, start, options, err) < 0) {
		tree_remove(command->directory, &ignored);
		return -1;
	}
	*out = take(command);
	return 0;
}

int detached_command_load(const char *data_dir, const char *id, struct detached_command **out,
			  struct error *err)
{
	owned(detached_command) command = new_command(data_dir, id);
	owned(char) path = text_format("%s/" DETACHED_START, command->directory);

	if (json_read(path, &command->start, err) < 0 ||
	    json_check_version(command->start, VERSION, err) < 0)
		return -1;
	command->state = COMMAND_RUNNING;
	*out = take(command);
	return 0;
}

static void disconnect(struct detached_command *command)
{
	command->ending = sd_event_source_disable_unref(command->ending);
	fd_close(&command->control);
}

void detached_command_free(struct detached_command *command)
{
	if (!command)
		return;
	list_each (reply, &command->waiting)
		reply_stopping(reply);
	free(command->waiting.items);
	disconnect(command);
	detached_end_release(&command->end);
	json_decref(command->start);
	free(command->id);
	free(command->directory);
	free(command);
}

/* The end of one that was lost is written too, so that its time stays the same from now on. */
static void note_end(struct detached_command *command)
{
	owned_fd file = detached_open(command->directory, DETACHED_END, O_RDONLY);
	scoped(error) ignored = { 0 };

	disconnect(command);
	if (!detached_read_end(file, &command->end))
		detached_write_end(command->directory, &command->end, &ignored);
	command->state = COMMAND_ENDED;
	while (command->waiting.count > 0)
		reply_result(&command->waiting.items[--command->waiting.count],
			     detached_command_show(command));
}

int detached_command_observe(struct detached_command *command, struct error *err)
{
	if (command->state != COMMAND_RUNNING)
		return 0;
	if (command->control < 0 &&
	    detached_connect(command->directory, &command->control, err) < 0)
		return -1;
	if (detached_has_ended(command->control, 0))
		note_end(command);
	return 0;
}

int detached_command_ask(const struct detached_command *command, enum detached_request_kind kind,
			 int signal, const char *cause, struct error *err)
{
	struct detached_request request = { kind, (uint32_t)signal };

	snprintf(request.cause, sizeof(request.cause), "%s", cause ? cause : "");
	return detached_ask(command->control, &request, err);
}

const char *detached_command_text(const struct detached_command *command, const char *key)
{
	return json_get_text(command->start, key);
}

json_t *detached_command_show(const struct detached_command *command)
{
	static const char *const copied[] = { "argv",	  "service", "root",
					      "terminal", "actor",   "started" };
	bool has_ended = command->state == COMMAND_ENDED;
	json_t *shown = json_pack("{ss sb so s[]}", "id", command->id, "detached", true, "ended",
				  json_moment(has_ended ? command->end.moment : 0), "ports");

	for (size_t i = 0; i < ARRAY_SIZE(copied); i++)
		json_object_set(shown, copied[i], json_object_get(command->start, copied[i]));
	detached_end_show(has_ended ? &command->end : NULL, shown);
	return shown;
}
