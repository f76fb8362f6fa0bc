/* paddock exec */
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/client/client.h"
#include "cli/exec/command_options.h"
#include "cli/exec/command_stream.h"
#include "cli/exec/exec_buffered.h"
#include "cli/exec/exec_detached.h"
#include "cli/exec/exec_local.h"

#define NO_TIMEOUT "never"
/* For a key's command that has no terminal, where nobody may be there to end one that hangs. */
#define DEFAULT_TIMEOUT "10m"

static int run_locally(const struct invocation *cli, const struct exec_command *command,
		       struct terminal terminal, struct error *err)
{
	const struct command_stream_options options = { .terminal = terminal.wanted };
	owned(json) ended = NULL;
	struct termios modes;

	if (terminal.wanted && tcgetattr(STDIN_FILENO, &modes) == 0)
		terminal.modes = &modes;

	int link = exec_local_start(cli, command, &terminal, err);

	if (link < 0 || command_stream_run(link, &options, &ended, err) < 0)
		return -1;
	return command_report_end(ended, err);
}

/*
 * A reconciler that has got no upgrade names 'stream'. An older one names the first member that it
 * does not know, which may be the 'env' that has a terminal's TERM. Neither has run anything.
 */
static bool is_refusal_to_stream(const struct error *err)
{
	return err->kind == FAULT_USAGE &&
	       (strstr(err->text, "'stream'") || strstr(err->text, "unknown member"));
}

static int run_through_api(const struct invocation *cli, const struct exec_command *command,
			   const struct terminal *terminal, struct error *err)
{
	/* A script that is started from a terminal must not wait for what is typed there. */
	const struct command_stream_options options = {
		.terminal = terminal->wanted, .no_input = !terminal->wanted && isatty(STDIN_FILENO)
	};
	const char *timeout = cli_option(cli, "timeout");
	owned(json) request = NULL;
	owned(json) ended = NULL;

	if (command_to_request(command, &request, err) < 0)
		return -1;
	if (!timeout)
		timeout = terminal->wanted ? NO_TIMEOUT : DEFAULT_TIMEOUT;
	if (!text_equal(timeout, NO_TIMEOUT))
		json_object_set_new(request, "timeout", json_text(timeout));

	owned(json) streamed = json_pack("{sb}", "stream", true);

	json_object_update(streamed, request);
	terminal_add_to_request(terminal, streamed);
	if (command_stream_call(cli, cli_operand(cli, 0), "/exec", streamed, &options, &ended,
				err) == 0)
		return command_report_end(ended, err);
	if (!is_refusal_to_stream(err))
		return -1;
	error_release(err);
	if (!cli_option(cli, "env"))
		json_object_del(request, "env");
	if (terminal->wanted)
		fputs("warning: no stream can be had here, so the command has no terminal\n",
		      stderr);
	return exec_buffered_run(cli, request, err);
}

static int run(const struct invocation *cli, struct error *err)
{
	const struct terminal terminal = command_stream_terminal();
	const char *timeout = cli_option(cli, "timeout");
	scoped(exec_command) command = { 0 };

	if (cli_option(cli, "detach"))
		return exec_detached_run(cli, text_equal(timeout, NO_TIMEOUT) ? NULL : timeout,
					 err);
	if (cli_option(cli, "terminal"))
		return error_set(err, FAULT_USAGE, "--terminal goes with --detach");
	if (terminal.wanted && getenv("TERM"))
		pairs_set(&command.env, "TERM", getenv("TERM"));
	if (command_from_options(cli, &command, err) < 0)
		return -1;
	if (client_is_root(cli) && (!timeout || text_equal(timeout, NO_TIMEOUT)))
		return run_locally(cli, &command, terminal, err);
	return run_through_api(cli, &command, &terminal, err);
}

CLI_COMMAND(exec) = {
	.position = 90,
	.name = "exec",
	.operands = "STACK -- COMMAND...",
	.min_operands = 1,
	.max_operands = 1,
	.takes_trailing = true,
	.summary = "run a command in a stack's sandbox",
	.description =
		"Runs the command as the stack's user, with its files and network. Input, output and\n"
		"signals pass through, a terminal gets a terminal, and the exit status is the\n"
		"command's. The audit trail records the program, a digest of its arguments and that\n"
		"status. If a cap or the end of the stack ended it, standard error says so.\n\n"
		"With --root, or for a service that has 'user: root', it runs as the stack's root.\n\n"
		"Processes that it leaves behind are ended with it. Running out of time is status 124.\n"
		"With an API key and no terminal, the timeout is 10m unless you give another.\n\n"
		"With --detach it prints an id and returns. The command runs on, without a timeout,\n"
		"until it or its stack ends; see 'ps', 'attach' and 'kill'.",
	.example = "paddock exec shop --service api -- psql -h db",
	.options =
		(const struct cli_option[]){
			{ "service", 's', "SERVICE",
			  "use this service's environment, /src and workdir" },
			{ "root", 0, NULL,
			  "run it as root inside the stack, where that is allowed" },
			{ "cwd", 0, "DIR", "run it in this directory" },
			{ "env", 'e', "NAME=VALUE",
			  "set a variable, or with NAME alone pass yours on; may be repeated",
			  .repeats = true },
			{ "timeout", 0, "TIME", "end it after this long, or 'never'" },
			{ "detach", 'd', NULL, "leave it running, and print its id" },
			{ "terminal", 't', NULL, "with --detach: give it a terminal" },
			{ 0 },
		},
	.run = run,
};
