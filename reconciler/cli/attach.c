/* paddock attach */
#include <unistd.h>

#include "base/text.h"
#include "cli/client/client.h"
#include "cli/exec/command_stream.h"

static int report_end(const struct invocation *cli, const json_t *ended, struct error *err)
{
	if (text_equal(json_get_text(ended, "state"), "running")) {
		if (isatty(STDERR_FILENO))
			fprintf(stderr, "\ncommand %s keeps running\n", cli_operand(cli, 1));
		return 0;
	}
	if (json_is_null(json_object_get(ended, "exit_status")))
		return error_set(err, FAULT_TRANSIENT, "the command has no exit status: %s",
				 json_get_text(ended, "cause"));
	return command_report_end(ended, err);
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *stack = cli_operand(cli, 0);
	const bool is_at_terminal = command_stream_terminal().wanted;
	owned(json) request = json_pack("{so}", "id", json_text(cli_operand(cli, 1)));
	owned(json) command = NULL;
	owned(json) ended = NULL;

	if (client_call_stack(cli, "POST", stack, "/commands/attach", request, &command, err) < 0)
		return -1;

	const bool runs = text_equal(json_get_text(command, "state"), "running");
	const struct command_stream_options options = {
		.terminal = runs && is_at_terminal && json_get_flag(command, "terminal"),
		/* In the background or a pipeline, what is typed is for another program. */
		.no_input = !runs || (!is_at_terminal && isatty(STDIN_FILENO)),
		.may_leave = true,
	};

	if (runs && is_at_terminal)
		fputs("Ctrl-\\ leaves the command running\n", stderr);
	if (command_stream_call(cli, stack, "/commands/attach", request, &options, &ended, err) < 0)
		return -1;
	return report_end(cli, ended, err);
}

CLI_COMMAND(attach) = {
	.position = 92,
	.name = "attach",
	.operands = "STACK ID",
	.min_operands = 2,
	.max_operands = 2,
	.summary = "follow a detached command, and give it input",
	.description =
		"Prints the last 1 MiB of the command's output and errors, and then follows them until\n"
		"it ends. The exit status is then the command's. Input and Ctrl-C pass through, and a\n"
		"command that was started with --terminal gets every key.\n\n"
		"Ctrl-\\, SIGTERM or a hang-up ends only 'attach', with status 0. The end of the\n"
		"input is not passed on. Several callers can be attached at once.",
	.example = "paddock attach shop-try 3fa9c210",
	.run = run,
};
