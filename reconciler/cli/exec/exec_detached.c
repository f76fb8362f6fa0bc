#include "cli/exec/exec_detached.h"

#include "cli/client/client.h"
#include "cli/exec/command_options.h"
#include "cli/exec/command_stream.h"

/* For a command that is started by a script. `attach` sets the size of whoever attaches. */
#define DEFAULT_TERM "xterm"
enum { DEFAULT_ROWS = 24, DEFAULT_COLUMNS = 80 };

static struct terminal choose_terminal(void)
{
	const struct terminal own = command_stream_terminal();

	return (struct terminal){ true, own.rows ? own.rows : DEFAULT_ROWS,
				  own.columns ? own.columns : DEFAULT_COLUMNS };
}

int exec_detached_run(const struct invocation *cli, const char *timeout, struct error *err)
{
	const struct terminal terminal = cli_option(cli, "terminal") ? choose_terminal() :
								       (struct terminal){ 0 };
	scoped(exec_command) command = { 0 };
	owned(json) request = NULL;
	owned(json) started = NULL;

	if (terminal.wanted)
		pairs_set(&command.env, "TERM", getenv("TERM") ? getenv("TERM") : DEFAULT_TERM);
	if (command_from_options(cli, &command, err) < 0 ||
	    command_to_request(&command, &request, err) < 0)
		return -1;
	terminal_add_to_request(&terminal, request);
	if (timeout)
		json_object_set_new(request, "timeout", json_text(timeout));
	if (client_call_stack(cli, "POST", cli_operand(cli, 0), "/commands", request, &started,
			      err) < 0)
		return -1;
	puts(json_get_text(started, "id"));
	return 0;
}
