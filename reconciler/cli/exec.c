/* paddock exec */
#include <poll.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/json_bytes.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/command_options.h"
#include "model/exec_limits.h"
#include "model/lookup.h"
#include "node/services/interactive.h"
#include "node/storage/storage.h"

enum { QUIET_INPUT_MS = 2000, EXIT_TIMED_OUT = 124 };

/* The command's entry in the audit trail. */
struct audit_entry {
	const struct invocation *cli;
	int64_t operation;
};

/* A reconciler that predates the member refuses it, so it is sent only when it is wanted. */
static json_t *root_member(const struct invocation *cli)
{
	return cli_option(cli, "root") ? json_true() : NULL;
}

/* Returns once the start is committed. Arguments can hold secrets, so only their digest is. */
static int report_start(struct audit_entry *entry, struct record **record, struct error *err)
{
	const struct invocation *cli = entry->cli;
	owned(char) digest = digest_arguments(&cli->trailing);
	owned(json) body = json_pack("{so ss so so*}", "program", json_text(cli->trailing.items[0]),
				     "arguments", digest, "service",
				     json_text(cli_option(cli, "service")), "root",
				     root_member(cli));
	owned(json) reply = NULL;

	if (client_call_stack(cli, "POST", cli_operand(cli, 0), "/sessions", body, &reply, err) < 0)
		return -1;
	entry->operation = json_get_number(reply, "operation");
	return record_from_json(json_object_get(reply, "record"), record, err);
}

static int report_end(int status, const char *failure, void *context, struct error *err)
{
	const struct audit_entry *entry = context;
	owned(char) path = text_format("/v1/operations/%lld", (long long)entry->operation);
	owned(json) body = failure ? json_pack("{so}", "error", json_text(failure)) :
				     json_pack("{si}", "exit_status", status);
	owned(json) reply = NULL;

	if (client_call(entry->cli, "POST", path, body, &reply, err) < 0)
		return error_wrap(err, "cannot record how the command ended");
	return 0;
}

static void print_cause(int status, const char *cause)
{
	owned(char) line = cause ? text_one_line(cause) : NULL;

	if (line)
		fprintf(stderr, "error: the command ended with status %d: %s\n", status, line);
}

static int run_locally(const struct invocation *cli, const struct exec_command *command,
		       struct error *err)
{
	const char *name = command->service;
	struct audit_entry entry = { .cli = cli };
	const struct service *service = NULL;
	scoped(error) ignored = { 0 };
	owned(record) record = NULL;

	if (report_start(&entry, &record, err) < 0)
		return -1;
	if (name && !(service = lookup_service(record, name, err))) {
		report_end(-1, err->text, &entry, &ignored);
		return -1;
	}

	owned(char) source = storage_source_path(cli->data_dir, record, service);
	struct task_request request = {
		.record = record,
		.service = service,
		.argv = &command->argv,
		.env = &command->env,
		.cwd = command->cwd,
		.source = source,
		.root = command->root,
	};

	owned(char) cause = NULL;
	int status = interactive_run(cli->data_dir, &request, report_end, &entry, &cause, err);

	print_cause(status, cause);
	return status;
}

/* A terminal counts as no input, since the API cannot run an interactive command. */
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
	return error_set(err, FAULT_INPUT, "through the API, a command's input is at most %d bytes",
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

static int run_through_api(const struct invocation *cli, const struct exec_command *command,
			   struct error *err)
{
	owned(json) request = NULL;
	scoped(buffer) input = { 0 };
	owned(json) ended = NULL;

	if (command_to_request(command, &request, err) < 0 || read_input(&input, err) < 0)
		return -1;
	cli_pass_option(cli, "timeout", request);
	json_set_bytes(request, "stdin", &input);
	if (client_call_stack(cli, "POST", cli_operand(cli, 0), "/exec", request, &ended, err) <
		    0 ||
	    print_stream(ended, "stdout", stdout, err) < 0 ||
	    print_stream(ended, "stderr", stderr, err) < 0)
		return -1;

	int status = (int)json_get_number(ended, "exit_status");

	if (json_get_flag(ended, "timed_out")) {
		fputs("error: the command ran out of time\nhint: --timeout gives it longer\n",
		      stderr);
		return EXIT_TIMED_OUT;
	}
	print_cause(status, json_get_text(ended, "cause"));
	/* Cut output is an error, so that a script does not take a part of it for the whole. */
	if (json_get_flag(ended, "truncated"))
		return error_set(
			err, FAULT_INPUT,
			"the command exited with status %d, but its output was cut at %d bytes",
			status, EXEC_OUTPUT_MAX);
	return status;
}

static int run(const struct invocation *cli, struct error *err)
{
	scoped(exec_command) command = { 0 };

	if (command_from_options(cli, &command, err) < 0)
		return -1;
	if (client_is_root(cli) && !cli_option(cli, "timeout"))
		return run_locally(cli, &command, err);
	return run_through_api(cli, &command, err);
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
		"With an API key or --timeout there is no terminal: the input is read first, the\n"
		"output comes at the end, each is at most 1 MiB, and running out of time is 124.",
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
			{ "timeout", 0, "TIME", "end it after this long (with an API key: 10m)" },
			{ 0 },
		},
	.run = run,
};
