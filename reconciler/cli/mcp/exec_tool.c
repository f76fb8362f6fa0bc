/* The tool `exec`. */
#include "base/json_bytes.h"
#include "base/text.h"
#include "cli/mcp/background.h"
#include "cli/mcp/excerpt.h"
#include "cli/mcp/tools.h"

static void add_stream(struct tool_run *run, const json_t *ended, const char *name)
{
	scoped(error) ignored = { 0 };
	scoped(buffer) bytes = { 0 };

	json_get_bytes(ended, name, &bytes, &ignored);
	if (bytes.size == 0)
		return;
	buffer_printf(&run->text, "\n--- %s ---\n", name);
	excerpt_add_ends(&run->text, bytes.data, bytes.size, EXCERPT_MAX,
			 "to see them, send the output to a file, and read or search that");
}

static void describe_exit(struct tool_run *run, const json_t *ended)
{
	size_t left_running = (size_t)json_get_number(ended, "left_running");

	run->failed = json_get_number(ended, "exit_status") != 0 ||
		      json_get_flag(ended, "timed_out");
	buffer_printf(&run->text, "exit status %d", (int)json_get_number(ended, "exit_status"));
	if (json_get_flag(ended, "timed_out"))
		buffer_add_text(&run->text, "; it ran out of time");
	if (json_get_flag(ended, "truncated"))
		buffer_add_text(&run->text, "; all after the first MiB of output is lost");
	if (json_get_text(ended, "cause"))
		buffer_printf(&run->text, "; %s", json_get_text(ended, "cause"));
	if (left_running > 0)
		buffer_printf(&run->text,
			      "; it left %zu process%s behind, which Paddock ended: to keep one "
			      "running, call exec with 'background': true, and without '&'",
			      left_running, left_running == 1 ? "" : "es");
	add_stream(run, ended, "stdout");
	add_stream(run, ended, "stderr");
}

static int exec(struct tool_run *run, struct error *err)
{
	owned(json) ended = NULL;

	json_object_set_new(run->arguments, "argv",
			    json_pack("[ssOs]", "/bin/sh", "-c",
				      json_object_get(run->arguments, "command"), "sh"));
	json_object_del(run->arguments, "command");
	if (tool_take_flag(run, "background"))
		return background_start(run, err);
	if (tool_ask(run, "POST", "/exec", &ended, err) < 0)
		return -1;
	describe_exit(run, ended);
	return 0;
}

const struct tool tool_exec = {
	"exec",
	exec,
	EFFECT_DESTROYS,
	"Runs a shell command inside a stack. The code is in /src and the data in /state, "
	"and each service is reached by its name. Any process that it leaves behind is ended, so "
	"start a server with 'background'.",
	{ PARAMETER_STACK,
	  { "command", TYPE_STRING, "For /bin/sh -c.", true },
	  { "background", TYPE_BOOLEAN,
	    "Give an id at once, and keep it running until it ends, is killed or the stack stops. "
	    "See the tools commands and kill." },
	  { "cwd", TYPE_STRING, "The directory to run in; by default /src." },
	  { "env", TYPE_STRING_MAP, "Further environment variables." },
	  { "stdin", TYPE_STRING, "Its standard input." },
	  { "timeout", TYPE_STRING,
	    "Such as 30s. By default 10m, and at most 1h; in the background, none by default." },
	  PARAMETER_SERVICE,
	  PARAMETER_ROOT },
	.reaches_out = true,
};
