#include "cli/mcp/background.h"

#include <string.h>

#include "base/json_bytes.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/mcp/excerpt.h"
#include "cli/mcp/tools.h"

enum { ARGV_SHOWN_MAX = 300 };

/* Takes a command of the list, or a part of its output. */
static void add_state(struct tool_run *run, const char *id, const json_t *command)
{
	const json_t *status = json_object_get(command, "exit_status");
	const json_t *ports = json_object_get(command, "ports");
	size_t left_running = (size_t)json_get_number(command, "left_running");
	bool runs = text_equal(json_get_text(command, "state"), "running");

	buffer_printf(&run->text, "command %s %s", id, runs ? "is running" : "has ended");
	if (json_is_integer(status))
		buffer_printf(&run->text, " with exit status %lld", json_integer_value(status));
	if (json_get_text(command, "cause"))
		buffer_printf(&run->text, "; %s", json_get_text(command, "cause"));
	if (left_running > 0)
		buffer_printf(&run->text, "; it left %zu process%s behind, which Paddock ended",
			      left_running, left_running == 1 ? "" : "es");
	json_each (port, ports)
		buffer_printf(&run->text, "; it listens on port %lld", json_integer_value(port));
}

static int ask_for_output(const struct tool_run *run, const json_t *query, json_t **page,
			  struct error *err)
{
	return client_call_stack(run->cli, "GET", run->stack, "/commands/output", query, page, err);
}

/* Without an offset the route would not wait, as soon as the command has printed anything. */
static int await_more_output(const struct tool_run *run, json_t *query, struct error *err)
{
	owned(json) first_byte = json_pack("{sO si}", "id", json_object_get(query, "id"), "limit",
					   1);
	owned(json) page = NULL;

	if (ask_for_output(run, first_byte, &page, err) < 0)
		return -1;
	json_object_set(first_byte, "offset", json_object_get(page, "size"));
	json_object_set(first_byte, "wait", json_object_get(query, "wait"));
	json_object_del(query, "wait");
	return ask_for_output(run, first_byte, NULL, err);
}

/* Without an offset in the query, the end of a long output is shown, and otherwise its start. */
static int add_output(struct tool_run *run, json_t *query, json_t **page, struct error *err)
{
	scoped(buffer) output = { 0 };

	if (json_object_get(query, "wait") && !json_object_get(query, "offset") &&
	    await_more_output(run, query, err) < 0)
		return -1;
	if (ask_for_output(run, query, page, err) < 0 ||
	    json_get_bytes(*page, "output", &output, err) < 0)
		return -1;

	size_t first = (size_t)json_get_number(*page, "next_offset") - output.size;
	size_t dropped = (size_t)json_get_number(*page, "dropped");
	size_t skipped = json_object_get(query, "offset") ?
				 0 :
				 excerpt_skip(buffer_text(&output), output.size, EXCERPT_MAX);
	size_t size = excerpt_fit(buffer_text(&output) + skipped, output.size - skipped,
				  EXCERPT_MAX);
	size_t next = first + skipped + size, total = (size_t)json_get_number(*page, "size");

	add_state(run, json_get_text(query, "id"), *page);
	buffer_add_text(&run->text, "\n");
	if (dropped > 0)
		tool_add_note(run, "%zu earlier bytes are no longer kept", dropped);
	if (skipped > 0)
		tool_add_note(run, "%zu earlier bytes are left out; they start at 'offset': %zu",
			      skipped, first);
	excerpt_add(&run->text, buffer_text(&output) + skipped, size);
	if (next < total)
		tool_add_note(run, "%zu more bytes follow; call commands with 'offset': %zu",
			      total - next, next);
	else if (text_equal(json_get_text(*page, "state"), "running"))
		tool_add_note(run,
			      "for later output, call commands with this 'id' and 'offset': %zu",
			      next);
	return 0;
}

int background_start(struct tool_run *run, struct error *err)
{
	owned(json) started = NULL;
	owned(json) page = NULL;

	if (tool_ask(run, "POST", "/commands", &started, err) < 0)
		return -1;

	const char *id = json_get_text(started, "id");
	/* The short wait shows most commands that fail at once. */
	owned(json) query = json_pack("{ss ss}", "id", id, "wait", "1s");

	if (add_output(run, query, &page, err) < 0)
		return error_wrap(err, "command %s has started, but its output cannot be read", id);
	run->failed = json_get_number(page, "exit_status") != 0;
	return 0;
}

static void add_command(struct tool_run *run, const json_t *command)
{
	scoped(strings) argv = { 0 };

	json_get_strings(command, "argv", &argv);

	bool is_script = argv.count >= 3 && text_equal(argv.items[0], "/bin/sh") &&
			 text_equal(argv.items[1], "-c");
	owned(char) joined = strings_join(&argv, " ");
	owned(char) line = text_one_line(is_script ? argv.items[2] : joined);
	size_t length = excerpt_fit(line, strlen(line), ARGV_SHOWN_MAX);

	add_state(run, json_get_text(command, "id"), command);
	buffer_printf(&run->text, "\n  since %s: %.*s%s\n", json_get_text(command, "started"),
		      (int)length, line, line[length] ? " [the command goes on]" : "");
}

static int commands(struct tool_run *run, struct error *err)
{
	owned(json) reply = NULL;

	if (json_get_text(run->arguments, "id"))
		return add_output(run, run->arguments, &reply, err);
	if (json_object_size(run->arguments) > 0)
		return error_set(err, FAULT_USAGE, "'offset' and 'wait' need an 'id'");
	if (tool_ask(run, "GET", "/commands", &reply, err) < 0)
		return -1;

	const json_t *listed = json_object_get(reply, "commands");

	json_each (command, listed)
		add_command(run, command);
	if (json_array_size(listed) == 0)
		tool_add_note(run, "no commands");
	return 0;
}

const struct tool tool_commands = {
	"commands",
	commands,
	EFFECT_READS,
	"Lists a stack's background commands, with the ports that they listen on. With 'id', it "
	"gives one's state and up to 32 KiB of its output.",
	{ PARAMETER_STACK,
	  { "id", TYPE_STRING, "As exec gave it." },
	  { "offset", TYPE_INTEGER, "Give the output from this byte on; by default, its end." },
	  { "wait", TYPE_STRING,
	    "Wait this long, such as 30s, for more output or for the command's end." } },
};

static int kill_command(struct tool_run *run, struct error *err)
{
	owned(json) command = NULL;

	if (tool_ask(run, "POST", "/commands/kill", &command, err) < 0)
		return -1;
	add_state(run, json_get_text(command, "id"), command);
	return 0;
}

const struct tool tool_kill = {
	"kill",
	kill_command,
	EFFECT_DESTROYS,
	"Ends a background command, with SIGTERM and after 10 s with SIGKILL. It also ends an exec "
	"that has not finished.",
	{ PARAMETER_STACK,
	  { "id", TYPE_STRING, "The command's id, or the name of the unfinished call.", true },
	  { "signal", TYPE_STRING,
	    "Only send a background command this: HUP, INT, QUIT, KILL, USR1, USR2 or TERM." } },
};
