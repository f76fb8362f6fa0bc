#include "cli/exec/exec_buffered.h"

#include <poll.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json_bytes.h"
#include "cli/client/client.h"
#include "cli/exec/command_stream.h"
#include "model/exec_limits.h"

enum { QUIET_INPUT_MS = 2000 };

/* A terminal counts as no input. */
static int read_input(struct buffer *input, struct error *err)
{
	if (isatty(STDIN_FILENO))
		return 0;
	if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, QUIET_INPUT_MS) == 0)
		fputs("waiting for standard input to end; add </dev/null if there is none\n",
		      stderr);
	if (fd_read_all(STDIN_FILENO, EXEC_INPUT_MAX, input) == 0)
		return 0;
	if (errno != EFBIG)
		return error_errno(err, "cannot read standard input");
	return error_set(err, FAULT_INPUT,
			 "no stream can be had here, so a command's input is at most %d bytes",
			 EXEC_INPUT_MAX);
}

static int print_stream(const json_t *ended, const char *key, FILE *to, struct error *err)
{
	scoped(buffer) bytes = { 0 };

	if (json_get_bytes(ended, key, &bytes, err) < 0)
		return -1;
	if (fwrite(buffer_text(&bytes), 1, bytes.size, to) < bytes.size || fflush(to) != 0)
		return error_errno(err, "cannot write the output");
	return 0;
}

int exec_buffered_run(const struct invocation *cli, json_t *request, struct error *err)
{
	const char *stack = cli_operand(cli, 0);
	scoped(buffer) input = { 0 };
	owned(json) ended = NULL;

	if (read_input(&input, err) < 0)
		return -1;
	json_set_bytes(request, "stdin", &input);
	if (client_call_stack(cli, "POST", stack, "/exec", request, &ended, err) < 0 ||
	    print_stream(ended, "stdout", stdout, err) < 0 ||
	    print_stream(ended, "stderr", stderr, err) < 0)
		return -1;

	int status = command_report_end(ended, err);

	/* Cut output is an error, so that a script does not take a part of it for the whole. */
	if (json_get_flag(ended, "truncated") && !json_get_flag(ended, "timed_out"))
		return error_set(
			err, FAULT_INPUT,
			"the command exited with status %d, but its output was cut at %d bytes",
			status, EXEC_OUTPUT_MAX);
	return status;
}
