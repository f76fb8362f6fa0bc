/*
 * paddock mcp: the Model Context Protocol, as one JSON-RPC message a line on stdio.
 *
 * Each call of a tool is a process of its own. So a long one holds up no other, and
 * cancelling it is killing it, which the reconciler sees as a caller that has hung up.
 */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/mcp_tools.h"
#include "worker/subprocess.h"

enum { LINE_MAX_BYTES = 8 << 20, CALLS_MAX = 32, CALL_TIMEOUT_MS = 2 * 3600 * 1000 };

enum rpc_error {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_METHOD_NOT_FOUND = -32601,
	RPC_INVALID_PARAMS = -32602,
};

/* The newest first. */
static const char *const versions[] = { "2025-11-25", "2025-06-18", "2024-11-05" };

struct mcp {
	const struct invocation *cli;
	sd_event *loop;
	sd_event_source *input; /* NULL once that has ended */
	struct buffer line;
	bool skipping;	  /* the rest of a line that is too long */
	struct map calls; /* the request's id, as JSON -> struct tool_call */
};

struct tool_call {
	struct mcp *mcp;
	json_t *id;
	struct subprocess *process;
};

/* Takes the result. */
static void send_result(const json_t *id, json_t *result)
{
	owned(json) message = json_pack("{ss sO so}", "jsonrpc", "2.0", "id", id, "result", result);

	cli_print_json_line(message);
}

static void send_error(const json_t *id, enum rpc_error code, const char *text)
{
	owned(json) message = json_pack("{ss sO? s{si so}}", "jsonrpc", "2.0", "id", id, "error",
					"code", code, "message", json_text(text));

	cli_print_json_line(message);
}

static char *key_of(const json_t *id)
{
	owned(json) wrapped = json_pack("[O?]", id);

	return json_canonical(wrapped);
}

static void exit_if_done(const struct mcp *mcp)
{
	if (!mcp->input && mcp->calls.count == 0)
		sd_event_exit(mcp->loop, 0);
}

static void forget(struct tool_call *call)
{
	owned(char) key = key_of(call->id);

	map_remove(&call->mcp->calls, key);
	exit_if_done(call->mcp);
	json_decref(call->id);
	free(call);
}

static void on_tool_ended(const struct subprocess_end *end, void *context)
{
	struct tool_call *call = context;
	owned(char) failure = text_format("error: the tool %s", end->how);
	scoped(error) ignored = { 0 };
	json_t *result = NULL;

	if (json_parse(end->output, strlen(end->output), &result, &ignored) < 0)
		result = mcp_tool_result(failure, true);
	send_result(call->id, result);
	forget(call);
}

static int start_tool(struct mcp *mcp, const json_t *id, const json_t *params, struct error *err)
{
	const struct invocation *cli = mcp->cli;
	owned(char) input = json_canonical(params);
	owned(char) key = key_of(id);
	scoped(process) process = { 0 };

	if (mcp->calls.count >= CALLS_MAX)
		return error_set(err, FAULT_TRANSIENT, "%d calls are under way already", CALLS_MAX);

	struct tool_call *call = xalloc(sizeof(*call));
	const struct subprocess_options options = { .input = input,
						    .timeout_ms = CALL_TIMEOUT_MS,
						    .shares_stderr = true,
						    .ended = on_tool_ended,
						    .context = call };

	*call = (struct tool_call){ mcp, json_incref((json_t *)id) };
	map_put(&mcp->calls, key, call);
	strings_add_many(&process.argv, "/proc/self/exe", "mcp-tool");
	if (!cli->url)
		strings_add_many(&process.argv, "--data-dir", cli->data_dir);
	if (subprocess_start(mcp->loop, &process, &options, &call->process, err) == 0)
		return 0;
	forget(call);
	return -1;
}

static struct tool_call *find_call(const struct mcp *mcp, const json_t *id)
{
	owned(char) key = key_of(id);

	return map_get(&mcp->calls, key);
}

static void call_tool(struct mcp *mcp, const json_t *id, const json_t *params)
{
	const json_t *arguments = json_object_get(params, "arguments");
	scoped(error) err = { 0 };

	if (find_call(mcp, id))
		send_error(id, RPC_INVALID_REQUEST, "a call with this id is under way");
	else if (!mcp_tool_exists(json_get_text(params, "name")))
		send_error(id, RPC_INVALID_PARAMS, "there is no such tool");
	else if (arguments && !json_is_object(arguments))
		send_error(id, RPC_INVALID_PARAMS, "the arguments are not an object");
	else if (start_tool(mcp, id, params, &err) < 0)
		send_result(id, mcp_tool_result(err.text, true));
}

/* A call that was cancelled gets no answer. Takes NULL. */
static void cancel(struct tool_call *call)
{
	if (!call)
		return;
	subprocess_free(call->process);
	forget(call);
}

static json_t *initialize(const json_t *params)
{
	int known = text_index(json_get_text(params, "protocolVersion"), versions,
			       ARRAY_SIZE(versions));

	return json_pack(
		"{ss s{s{}} s{ss ss} ss}", "protocolVersion", versions[MAX(known, 0)],
		"capabilities", "tools", "serverInfo", "name", "paddock", "version",
		PADDOCK_VERSION, "instructions",
		"Paddock gives you a running copy of an application to change freely. Make one with up, "
		"edit /src in it, restart a service, verify, hand back the diff, and end it with down.");
}

static void handle(struct mcp *mcp, const json_t *message)
{
	const json_t *id = json_object_get(message, "id"),
		     *params = json_object_get(message, "params");
	const char *method = json_get_text(message, "method");
	bool has_id = json_is_string(id) || json_is_integer(id);

	if (!method || (id && !has_id) || !text_equal(json_get_text(message, "jsonrpc"), "2.0"))
		send_error(has_id ? id : NULL, RPC_INVALID_REQUEST, "this is no JSON-RPC request");
	else if (!id && text_equal(method, "notifications/cancelled"))
		cancel(find_call(mcp, json_object_get(params, "requestId")));
	else if (!id)
		return;
	else if (text_equal(method, "initialize"))
		send_result(id, initialize(params));
	else if (text_equal(method, "ping"))
		send_result(id, json_object());
	else if (text_equal(method, "tools/list"))
		send_result(id, mcp_tools_list());
	else if (text_equal(method, "tools/call"))
		call_tool(mcp, id, params);
	else
		send_error(id, RPC_METHOD_NOT_FOUND, "there is no such method");
}

/*
 * JSON allows \u0000 and half a surrogate pair, which the parser refuses. The sender would wait for
 * ever for an answer with its id, so the id is read from a copy without those escapes.
 */
static void refuse_line(const struct buffer *line, const char *why)
{
	owned(char) unescaped = text_copy(buffer_text(line));
	scoped(error) ignored = { 0 };
	owned(json) message = NULL;

	for (char *at = unescaped; (at = strchr(at, '\\')) && at[1]; at += 2)
		if (at[1] == 'u')
			at[0] = ' ';
	json_parse(unescaped, strlen(unescaped), &message, &ignored);
	send_error(json_object_get(message, "id"), RPC_PARSE_ERROR, why);
}

static void end_line(struct mcp *mcp)
{
	const char *text = buffer_text(&mcp->line);
	bool blank = !text[strspn(text, " \t\r")];
	scoped(error) err = { 0 };
	owned(json) message = NULL;

	if (mcp->skipping)
		send_error(NULL, RPC_INVALID_REQUEST, "the message is larger than 8 MiB");
	else if (!blank && json_parse(text, mcp->line.size, &message, &err) < 0)
		refuse_line(&mcp->line, err.text);
	else if (!blank)
		handle(mcp, message);
	mcp->skipping = false;
	buffer_release(&mcp->line);
}

static int on_input(sd_event_source *source UNUSED, void *context)
{
	struct mcp *mcp = context;
	char chunk[65536];
	ssize_t got = read(STDIN_FILENO, chunk, sizeof(chunk));

	if (got < 0 && (errno == EINTR || errno == EAGAIN))
		return 0;
	for (ssize_t at = 0; at < got; at++) {
		if (chunk[at] == '\n')
			end_line(mcp);
		else if (mcp->line.size < LINE_MAX_BYTES)
			buffer_add(&mcp->line, &chunk[at], 1);
		else
			mcp->skipping = true;
	}
	if (got > 0)
		return 0;
	end_line(mcp);
	mcp->input = sd_event_source_disable_unref(mcp->input);
	exit_if_done(mcp);
	return 0;
}

static int on_readable(sd_event_source *source, int fd UNUSED, uint32_t events UNUSED,
		       void *context)
{
	return on_input(source, context);
}

static int watch_input(struct mcp *mcp)
{
	int code = sd_event_add_io(mcp->loop, &mcp->input, STDIN_FILENO, EPOLLIN, on_readable, mcp);

	/* epoll refuses a regular file, which is always readable anyway. */
	if (code != -EPERM)
		return code;
	code = sd_event_add_defer(mcp->loop, &mcp->input, on_input, mcp);
	return code < 0 ? code : sd_event_source_set_enabled(mcp->input, SD_EVENT_ON);
}

static void mcp_release(struct mcp *mcp)
{
	struct map calls = mcp->calls;

	mcp->calls = (struct map){ 0 };
	map_release_with(&calls, cancel);
	buffer_release(&mcp->line);
	sd_event_source_disable_unref(mcp->input);
	sd_event_unref(mcp->loop);
}

static int serve(const struct invocation *cli, struct error *err)
{
	scoped(mcp) mcp = { cli };
	int code = sd_event_new(&mcp.loop);

	if (code >= 0)
		code = watch_input(&mcp);
	if (code >= 0)
		code = sd_event_loop(mcp.loop);
	return code < 0 ? error_code(err, -code, "cannot wait for messages") : 0;
}

static int run_tool(const struct invocation *cli, struct error *err)
{
	owned(json) params = NULL;

	/* The client may share its terminal with this process, so no spinner is drawn on it. */
	setenv("TERM", "dumb", true);
	if (cli_read_json(&params, err) < 0)
		return -1;

	owned(json) result = mcp_tool_call(cli, json_get_text(params, "name"),
					   json_object_get(params, "arguments"));

	cli_print_json_line(result);
	return 0;
}

CLI_COMMAND(mcp) = {
	.position = 320,
	.name = "mcp",
	.summary = "serve an agent over the Model Context Protocol, on stdio",
	.description =
		"Offers the tools up, exec, read_file, write_file, service, logs, status, verify,\n"
		"diff, renew and down. It can do what PADDOCK_API_KEY may; run by root without a\n"
		"key, it can do all of that to every stack.",
	.example = "PADDOCK_API_KEY=$(cat agent.key) paddock mcp",
	.run = serve,
};

CLI_COMMAND(mcp_tool) = {
	.position = 380,
	.name = "mcp-tool",
	.description = "Makes the call on its standard input. Only 'paddock mcp' runs this.",
	.example = "paddock mcp-tool",
	.run = run_tool,
};
