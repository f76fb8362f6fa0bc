/* paddock mcp: the Model Context Protocol, as one message a line on standard input and output. */
#include <string.h>
#include <unistd.h>

#include "cli/mcp/methods.h"
#include "cli/mcp/revision.h"
#include "spec/fields/quantity.h"

enum { LINE_MAX_BYTES = 8 << 20 };

struct stdio_server {
	sd_event *loop;
	struct calls *calls;
	int64_t answer_within_s; /* 0 without the option */
	sd_event_source *input;	 /* NULL once that has ended */
	struct buffer line;
	bool skipping;	   /* the rest of a line that is too long */
	size_t unanswered; /* messages whose reply has not been finished */
};

static void stdio_server_release(struct stdio_server *server)
{
	calls_free(server->calls);
	buffer_release(&server->line);
	sd_event_source_disable_unref(server->input);
	sd_event_unref(server->loop);
}

static void exit_if_done(const struct stdio_server *server)
{
	if (!server->input && server->unanswered == 0)
		sd_event_exit(server->loop, 0);
}

static void print_message(void *context UNUSED, const json_t *message)
{
	if (!message)
		return;
	json_dumpf(message, stdout, JSON_COMPACT);
	putchar('\n');
	fflush(stdout);
}

static void finish(void *context, const json_t *response)
{
	struct stdio_server *server = context;

	print_message(server, response);
	server->unanswered--;
	exit_if_done(server);
}

/* A program that makes a handshake may be older than the tool `wait`, and expects its result. */
static int64_t answer_within_s(const struct stdio_server *server, const json_t *message)
{
	return server->answer_within_s || revision_named_in(message) ? server->answer_within_s :
								       ANSWER_WITHIN_MAX_S;
}

static void handle_line(struct stdio_server *server)
{
	const struct rpc_reply reply = { print_message, finish, server };
	owned(json) message = NULL;
	json_t *refusal = server->skipping ?
				  rpc_error(NULL, RPC_INVALID_REQUEST,
					    "the message is larger than 8 MiB") :
				  rpc_parse(server->line.data, server->line.size, &message);

	server->unanswered++;
	if (refusal)
		rpc_finish(&reply, refusal);
	else
		methods_handle(server->calls,
			       &(struct mcp_request){ message, "stdio", NULL,
						      answer_within_s(server, message), reply });
}

static void end_line(struct stdio_server *server)
{
	if (strspn(buffer_text(&server->line), " \t\r") < server->line.size || server->skipping)
		handle_line(server);
	server->skipping = false;
	buffer_release(&server->line);
}

static int on_input(sd_event_source *source UNUSED, void *context)
{
	struct stdio_server *server = context;
	char chunk[65536];
	ssize_t got = read(STDIN_FILENO, chunk, sizeof(chunk));

	if (got < 0 && (errno == EINTR || errno == EAGAIN))
		return 0;
	for (ssize_t at = 0; at < got; at++) {
		if (chunk[at] == '\n')
			end_line(server);
		else if (server->line.size < LINE_MAX_BYTES)
			buffer_add(&server->line, &chunk[at], 1);
		else
			server->skipping = true;
	}
	if (got > 0)
		return 0;
	end_line(server);
	server->input = sd_event_source_disable_unref(server->input);
	calls_drop_deadlines(server->calls);
	exit_if_done(server);
	return 0;
}

static int on_readable(sd_event_source *source, int fd UNUSED, uint32_t events UNUSED,
		       void *context)
{
	return on_input(source, context);
}

static int watch_input(struct stdio_server *server)
{
	int code = sd_event_add_io(server->loop, &server->input, STDIN_FILENO, EPOLLIN, on_readable,
				   server);

	/* epoll refuses a regular file, which is always readable anyway. */
	if (code != -EPERM)
		return code;
	code = sd_event_add_defer(server->loop, &server->input, on_input, server);
	return code < 0 ? code : sd_event_source_set_enabled(server->input, SD_EVENT_ON);
}

static int read_answer_within(const struct invocation *cli, int64_t *seconds, struct error *err)
{
	const char *text = cli_option(cli, "answer-within");

	if (text && (duration_parse(text, seconds, err) < 0 || *seconds < 1 ||
		     *seconds > ANSWER_WITHIN_MAX_S))
		return error_set(err, FAULT_USAGE, "--answer-within takes a time from 1s to 2h");
	return 0;
}

static int serve(const struct invocation *cli, struct error *err)
{
	scoped(stdio_server) server = { 0 };

	if (read_answer_within(cli, &server.answer_within_s, err) < 0)
		return -1;

	int code = sd_event_new(&server.loop);

	server.calls = calls_new(server.loop, cli);
	if (code >= 0)
		code = watch_input(&server);
	if (code >= 0)
		code = sd_event_loop(server.loop);
	return code < 0 ? error_code(err, -code, "cannot wait for messages") : 0;
}

static const struct cli_option options[] = {
	{ "answer-within", 0, "TIME", "after this, say that a call goes on, for the tool 'wait'" },
	{ 0 },
};

CLI_COMMAND(mcp) = {
	.position = 320,
	.name = "mcp",
	.summary = "serve an agent over the Model Context Protocol, on stdio",
	.description =
		"Offers tools that make a copy of a stack, run commands and edit files in it, and\n"
		"hand the work back. They can do what PADDOCK_API_KEY may; run by root without a\n"
		"key, they reach every stack. The API serves the same tools over HTTP, at /mcp.",
	.example = "PADDOCK_API_KEY=$(cat agent.key) paddock mcp",
	.options = options,
	.run = serve,
};
