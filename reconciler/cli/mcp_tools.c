#include "cli/mcp_tools.h"

#include <string.h>

#include "base/json_bytes.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/renewal.h"
#include "cli/startup.h"

enum { LOG_LINES = 100, LAST_LINES = 20, SHOWN_MAX = 32 << 10, PARAMETERS_MAX = 7 };

/* The arguments and the output of one call of a tool. */
struct tool_run {
	const struct invocation *cli;
	const char *stack; /* or NULL */
	json_t *arguments; /* the others, checked; most tools pass them on as they are */
	struct buffer text;
	bool failed; /* the API has answered, but what was asked for did not go well */
};

struct parameter {
	const char *name, *type, *description;
	bool required;
};

struct tool {
	const char *name;
	int (*run)(struct tool_run *tool_run, struct error *err);
	enum { READS, ADDS, DESTROYS } effect;
	const char *description;
	struct parameter parameters[PARAMETERS_MAX]; /* ended by an empty one */
};

static void tool_run_release(struct tool_run *tool_run)
{
	json_decref(tool_run->arguments);
	buffer_release(&tool_run->text);
}

static void add_json(struct tool_run *tool_run, const json_t *json)
{
	owned(char) text = json_dumps(json, JSON_COMPACT);

	buffer_add_text(&tool_run->text, text);
}

static int add_logs(struct tool_run *tool_run, const char *stack, json_t *query, struct error *err)
{
	for (bool more = true; more;) {
		owned(json) page = NULL;

		if (client_call_stack(tool_run->cli, "GET", stack, "/logs", query, &page, err) < 0)
			return -1;

		const json_t *lines = json_object_get(page, "lines");

		json_each (line, lines)
			buffer_printf(&tool_run->text, "%s | %s\n", json_get_text(line, "label"),
				      json_get_text(line, "text"));
		more = json_get_flag(page, "more") && tool_run->text.size < SHOWN_MAX;
		if (json_get_flag(page, "more") && !more)
			buffer_add_text(&tool_run->text,
					"[later lines are left out; ask for fewer]\n");
		json_object_del(query, "last");
		json_object_set(query, "after", json_object_get(page, "next"));
	}
	return 0;
}

/* Adds the last log lines, which the model would otherwise ask for next. */
static void add_last_lines(struct tool_run *tool_run, const char *stack, const char *label,
			   const json_t *attempt)
{
	owned(json) query = json_pack("{so si sO* sO*}", "service", json_text(label), "last",
				      LAST_LINES, "since_us",
				      json_object_get(attempt, "started_us"), "until_us",
				      json_object_get(attempt, "ended_us"));
	scoped(error) ignored = { 0 };

	buffer_add_text(&tool_run->text, "\n");
	if (label)
		add_logs(tool_run, stack, query, &ignored);
}

static void add_failure(struct tool_run *tool_run, const json_t *stack)
{
	const char *name = json_get_text(stack, "name");

	if (!startup_has_failed(stack))
		return;
	tool_run->failed = true;
	if (startup_has_expired(stack))
		buffer_printf(&tool_run->text,
			      "\nstack %s expired before it could be used; ask for a longer ttl",
			      name);
	add_last_lines(tool_run, name, json_get_text(stack, "culprit"),
		       json_object_get(stack, "attempt"));
}

static void add_stacks(struct tool_run *tool_run, const json_t *reply)
{
	const json_t *stacks = json_object_get(reply, "stacks");

	add_json(tool_run, reply);
	json_each (stack, stacks)
		add_failure(tool_run, stack);
}

static int up(struct tool_run *tool_run, struct error *err)
{
	owned(json) reply = NULL;

	if (client_call(tool_run->cli, "POST", "/v1/stacks", tool_run->arguments, &reply, err) < 0)
		return -1;
	add_stacks(tool_run, reply);
	return 0;
}

static int fork_stack(struct tool_run *tool_run, struct error *err)
{
	owned(json) reply = NULL;

	if (client_call_stack(tool_run->cli, "POST", tool_run->stack, "/fork", tool_run->arguments,
			      &reply, err) < 0)
		return -1;
	add_stacks(tool_run, reply);
	return 0;
}

/* For the routes that start the stack again on other files. */
static int replace_files(struct tool_run *tool_run, const char *below, struct error *err)
{
	owned(json) reply = NULL;

	if (client_call_stack(tool_run->cli, "POST", tool_run->stack, below, tool_run->arguments,
			      &reply, err) < 0)
		return -1;

	const json_t *operation = json_array_get(json_object_get(reply, "operations"), 0);
	const json_t *stack = json_array_get(json_object_get(reply, "stacks"), 0);

	buffer_printf(&tool_run->text, "%s\n", json_get_text(operation, "summary"));
	add_json(tool_run, stack);
	add_failure(tool_run, stack);
	return 0;
}

static int restore(struct tool_run *tool_run, struct error *err)
{
	return replace_files(tool_run, "/restore", err);
}

static int reset(struct tool_run *tool_run, struct error *err)
{
	return replace_files(tool_run, "/reset", err);
}

static int status(struct tool_run *tool_run, struct error *err)
{
	owned(json) reply = NULL;

	if ((tool_run->stack ?
		     client_call_stack(tool_run->cli, "GET", tool_run->stack, "", NULL, &reply,
				       err) :
		     client_call(tool_run->cli, "GET", "/v1/stacks", NULL, &reply, err)) < 0)
		return -1;
	add_json(tool_run, reply);
	return 0;
}

static int down(struct tool_run *tool_run, struct error *err)
{
	owned(json) request = json_pack("{sb}", "all", json_get_flag(tool_run->arguments, "all"));
	owned(json) reply = NULL;

	if (client_call_stack(tool_run->cli, "DELETE", tool_run->stack, "", request, &reply, err) <
	    0)
		return -1;

	const json_t *erased = json_object_get(reply, "erased");

	tool_run->failed = json_array_size(json_object_get(reply, "stacks")) > 0;
	if (tool_run->failed)
		add_json(tool_run, reply);
	else if (json_array_size(erased) == 0)
		buffer_printf(&tool_run->text, "stack %s is gone", tool_run->stack);
	else
		json_each (name, erased)
			buffer_printf(&tool_run->text, "%sstack %s is gone",
				      tool_run->text.size ? "\n" : "", json_string_value(name));
	return 0;
}

static int operate(struct tool_run *tool_run, const char *method, const char *below,
		   struct error *err)
{
	owned(json) operation = NULL;
	scoped(pairs) checks = { 0 };

	if (client_call_stack(tool_run->cli, method, tool_run->stack, below, tool_run->arguments,
			      &operation, err) < 0)
		return -1;

	const char *summary = json_get_text(operation, "summary");

	tool_run->failed = !text_equal(json_get_text(operation, "result"), "ok");
	buffer_printf(&tool_run->text, "%s: %s", json_get_text(operation, "result"),
		      summary ? summary : "");
	json_get_pairs(operation, "checks", &checks);
	list_each (check, &checks) {
		owned(char) label = text_format("verify/%s", check->key);

		if (!text_equal(check->value, "ok"))
			add_last_lines(tool_run, tool_run->stack, label, operation);
	}
	if (tool_run->failed && checks.count == 0)
		add_last_lines(tool_run, tool_run->stack, json_get_text(operation, "culprit"),
			       operation);
	return 0;
}

static int verify(struct tool_run *tool_run, struct error *err)
{
	return operate(tool_run, "POST", "/verify", err);
}

static int service(struct tool_run *tool_run, struct error *err)
{
	return operate(tool_run, "POST", "/service", err);
}

static int checkpoint(struct tool_run *tool_run, struct error *err)
{
	bool lists = json_get_flag(tool_run->arguments, "list");
	bool deletes = json_get_flag(tool_run->arguments, "delete");
	owned(json) reply = NULL;

	json_object_del(tool_run->arguments, "list");
	json_object_del(tool_run->arguments, "delete");
	if (lists && deletes)
		return error_set(err, FAULT_USAGE, "give only one of 'list' and 'delete'");
	if (!lists)
		return operate(tool_run, deletes ? "DELETE" : "POST", "/checkpoints", err);
	if (client_call_stack(tool_run->cli, "GET", tool_run->stack, "/checkpoints", NULL, &reply,
			      err) < 0)
		return -1;
	add_json(tool_run, reply);
	return 0;
}

static int renew(struct tool_run *tool_run, struct error *err)
{
	scoped(renewal) renewal = { 0 };

	if (renewal_request(tool_run->cli, tool_run->stack, &renewal, err) < 0)
		return -1;

	const json_t *stack = json_array_get(json_object_get(renewal.status, "stacks"), 0);
	owned(char) notice = renewal_notice(&renewal);

	if (!notice) {
		buffer_printf(&tool_run->text, "ok: stack %s now lives until %s", tool_run->stack,
			      json_get_text(stack, "expires"));
		return 0;
	}
	buffer_printf(&tool_run->text, "%s\n", notice);
	add_json(tool_run, stack);
	add_failure(tool_run, stack);
	return 0;
}

static int logs(struct tool_run *tool_run, struct error *err)
{
	if (!json_object_get(tool_run->arguments, "last"))
		json_object_set_new(tool_run->arguments, "last", json_integer(LOG_LINES));
	return add_logs(tool_run, tool_run->stack, tool_run->arguments, err);
}

static int diff(struct tool_run *tool_run, struct error *err)
{
	owned(json) reply = NULL;

	if (client_call_stack(tool_run->cli, "GET", tool_run->stack, "/diff", NULL, &reply, err) <
	    0)
		return -1;
	if (json_get_text(reply, "patch_base64"))
		buffer_printf(&tool_run->text, "The patch is not UTF-8. In base64:\n%s",
			      json_get_text(reply, "patch_base64"));
	else
		buffer_add_text(&tool_run->text, json_get_text(reply, "patch"));
	return 0;
}

/* The path, if there is one, is the script's $1. */
static int run_script(const struct tool_run *tool_run, const char *script, const char *input,
		      json_t **ended, struct error *err)
{
	const json_t *given = tool_run->arguments;
	owned(json) request = json_pack("{s[ssss s*] ss* ss* ss* sO*}", "argv", "/bin/sh", "-c",
					script, "sh", json_get_text(given, "path"), "stdin", input,
					"service", json_get_text(given, "service"), "timeout",
					json_get_text(given, "timeout"), "root",
					json_object_get(given, "root"));

	return client_call_stack(tool_run->cli, "POST", tool_run->stack, "/exec", request, ended,
				 err);
}

/* Escapes bytes that are not UTF-8, and leaves out the middle of a long stream. */
static void add_stream(struct tool_run *tool_run, const json_t *ended, const char *name)
{
	scoped(error) ignored = { 0 };
	scoped(buffer) bytes = { 0 };
	size_t at = 0;

	json_get_bytes(ended, name, &bytes, &ignored);
	if (bytes.size > 0)
		buffer_printf(&tool_run->text, "\n--- %s ---\n", name);
	while (at < bytes.size) {
		if (at >= SHOWN_MAX / 2 && bytes.size - at > SHOWN_MAX / 2) {
			buffer_printf(&tool_run->text, "\n[%zu bytes are left out]\n",
				      bytes.size - at - SHOWN_MAX / 2);
			at = bytes.size - SHOWN_MAX / 2;
		}

		size_t length = bytes.data[at] ? text_character_length(bytes.data + at) : 0;

		if (length > 0)
			buffer_add(&tool_run->text, bytes.data + at, length);
		else
			buffer_printf(&tool_run->text, "\\x%02x", (unsigned char)bytes.data[at]);
		at += MAX(length, 1);
	}
}

static void describe_exit(struct tool_run *tool_run, const json_t *ended)
{
	tool_run->failed = json_get_number(ended, "exit_status") != 0 ||
			   json_get_flag(ended, "timed_out");
	buffer_printf(&tool_run->text, "exit status %d%s%s",
		      (int)json_get_number(ended, "exit_status"),
		      json_get_flag(ended, "timed_out") ? "; it ran out of time" : "",
		      json_get_flag(ended, "truncated") ?
			      "; all after the first MiB of output is lost" :
			      "");
	if (json_get_text(ended, "cause"))
		buffer_printf(&tool_run->text, "; %s", json_get_text(ended, "cause"));
	add_stream(tool_run, ended, "stdout");
	add_stream(tool_run, ended, "stderr");
}

static int exec(struct tool_run *tool_run, struct error *err)
{
	owned(json) ended = NULL;

	if (run_script(tool_run, json_get_text(tool_run->arguments, "command"),
		       json_get_text(tool_run->arguments, "stdin"), &ended, err) < 0)
		return -1;
	describe_exit(tool_run, ended);
	return 0;
}

static int read_file(struct tool_run *tool_run, struct error *err)
{
	owned(json) ended = NULL;

	/* One byte more than an answer holds, so that a larger file is noticed but not read. */
	if (run_script(tool_run, "exec head -c 1048577 <\"$1\"", NULL, &ended, err) < 0)
		return -1;
	if (json_get_number(ended, "exit_status") != 0) {
		describe_exit(tool_run, ended);
		return 0;
	}
	if (json_get_flag(ended, "truncated") || !json_get_text(ended, "stdout")) {
		error_set(err, FAULT_INPUT, "the file is %s",
			  json_get_flag(ended, "truncated") ? "larger than 1 MiB" :
							      "not UTF-8 text");
		return error_hint(err, "use exec, with head, sed or base64");
	}
	buffer_add_text(&tool_run->text, json_get_text(ended, "stdout"));
	return 0;
}

static int write_file(struct tool_run *tool_run, struct error *err)
{
	const char *content = json_get_text(tool_run->arguments, "content");
	owned(json) ended = NULL;

	if (run_script(tool_run, "mkdir -p -- \"$(dirname -- \"$1\")\" && exec cat >\"$1\"",
		       content, &ended, err) < 0)
		return -1;
	if (json_get_number(ended, "exit_status") != 0)
		describe_exit(tool_run, ended);
	else
		buffer_printf(&tool_run->text, "wrote %zu bytes", strlen(content));
	return 0;
}

#define STACK \
	{ \
		"stack", "string", "The stack's name.", true \
	}
#define PATH \
	{ \
		"path", "string", "Absolute, or from /src (with 'service', from its workdir).", \
			true \
	}
#define SERVICE \
	{ \
		"service", "string", "Use this service's environment, /src and workdir." \
	}

static const struct tool tools[] = {
	{ "up",
	  up,
	  ADDS,
	  "Creates a temporary, isolated copy of a parent stack: its services, code and data. Gives its "
	  "name, phase and URLs. If the phase is 'waiting' there is no room yet; ask status until it is 'ready'.",
	  { { "parent", "string", "The stack to copy." },
	    { "name", "string", "By default, a new one." },
	    { "ttl", "string", "How long it lives, such as 2h." },
	    { "ref", "string",
	      "The branch or commit of the main repository to take the code from. For code in another "
	      "repository, put 'source: {ref: BRANCH}' in spec instead." },
	    { "spec", "string", "A stack's YAML, laid over the parent's." } } },
	{ "exec",
	  exec,
	  DESTROYS,
	  "Runs a shell command inside a stack, to its end. The code is in /src and the data in /state, and "
	  "each service is reached by its name. Whatever it leaves in the background is killed.",
	  { STACK,
	    { "command", "string", "For /bin/sh -c.", true },
	    SERVICE,
	    { "root", "boolean", "Run it as root inside the stack, if the stack is allowed that." },
	    { "stdin", "string", "Its standard input." },
	    { "timeout", "string", "Such as 30s; by default 10m, and at most 1h." } } },
	{ "read_file",
	  read_file,
	  READS,
	  "Reads a text file of at most 1 MiB inside a stack.",
	  { STACK, PATH, SERVICE } },
	{ "write_file",
	  write_file,
	  DESTROYS,
	  "Writes a whole text file inside a stack, making its directories. A running service may need a restart to see it. "
	  "One that is built from a Dockerfile runs its image, and sees no edit of /src that it does not mount.",
	  { STACK, PATH, { "content", "string", "The new text.", true }, SERVICE } },
	{ "service",
	  service,
	  ADDS,
	  "Starts, stops or restarts a service of a stack, and waits until that is done.",
	  { STACK,
	    { "service", "string", "The service's name.", true },
	    { "verb", "string", "start, stop or restart.", true } } },
	{ "logs",
	  logs,
	  READS,
	  "Gives the last lines that a stack's services have printed.",
	  { STACK,
	    { "service", "string", "Only this service, or 'build' or 'verify'." },
	    { "grep", "string", "Only lines that match this regular expression." },
	    { "since", "string", "Only from this time on, such as 10m for ten minutes ago." },
	    { "until", "string", "Only up to this time." },
	    { "last", "integer", "How many lines; by default 100." } } },
	{ "status",
	  status,
	  READS,
	  "Gives the phase, services and URLs of one stack, or of all that you may see.",
	  { { "stack", "string", "The stack's name." } } },
	{ "verify",
	  verify,
	  ADDS,
	  "Runs a stack's checks, and gives the last lines of any that fails.",
	  { STACK } },
	{ "diff",
	  diff,
	  READS,
	  "Gives what has changed in a stack's /src, as a patch for git apply at the top of the source's repository. "
	  "If the stack uses several, a line that starts with # names that of each part.",
	  { STACK } },
	{ "checkpoint",
	  checkpoint,
	  DESTROYS,
	  "Keeps a stack's /state, /src and HOME as they are now, so that restore can go back to them. Take one before "
	  "a risky step. Checkpoints count against the stack's disk cap.",
	  { STACK,
	    { "name", "string", "The checkpoint's name; by default, a new one." },
	    { "list", "boolean", "List the stack's checkpoints instead." },
	    { "delete", "boolean", "Delete the checkpoint of that name instead." } } },
	{ "restore",
	  restore,
	  DESTROYS,
	  "Stops a stack, takes its files back to a checkpoint, and starts it. What it had becomes a checkpoint first.",
	  { STACK, { "name", "string", "The checkpoint's name.", true } } },
	{ "fork",
	  fork_stack,
	  ADDS,
	  "Makes new stacks from a stack's present files, to try several things side by side. Each lives on by itself.",
	  { STACK,
	    { "name", "string", "By default, a new one. Several are NAME-1, NAME-2 and so on." },
	    { "count", "integer", "How many; by default 1." } } },
	{ "reset",
	  reset,
	  DESTROYS,
	  "Erases a stack's /state and HOME, and starts it again on fresh data of its parent. It keeps its name and /src.",
	  { STACK } },
	{ "renew",
	  renew,
	  ADDS,
	  "Gives a temporary stack its whole ttl again. One that has expired has lost its data and changes, and comes back as a new, empty stack.",
	  { STACK } },
	{ "down",
	  down,
	  DESTROYS,
	  "Erases a stack that up made, with its data and changes. Take its diff first.",
	  { STACK,
	    { "all", "boolean",
	      "Needed for one of several slices: they are all erased together." } } },
};

static json_t *describe(const struct tool *tool)
{
	json_t *properties = json_object(), *required = json_array();

	for (const struct parameter *each = tool->parameters; each->name; each++) {
		json_object_set_new(properties, each->name,
				    json_pack("{ss ss}", "type", each->type, "description",
					      each->description));
		if (each->required)
			json_array_append_new(required, json_text(each->name));
	}
	return json_pack("{ss ss s{ss so so sb} s{sb sb}}", "name", tool->name, "description",
			 tool->description, "inputSchema", "type", "object", "properties",
			 properties, "required", required, "additionalProperties", false,
			 "annotations", "readOnlyHint", tool->effect == READS, "destructiveHint",
			 tool->effect == DESTROYS);
}

json_t *mcp_tools_list(void)
{
	json_t *list = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		json_array_append_new(list, describe(&tools[i]));
	return json_pack("{so}", "tools", list);
}

static const struct tool *find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		if (text_equal(tools[i].name, name))
			return &tools[i];
	return NULL;
}

bool mcp_tool_exists(const char *name)
{
	return find(name) != NULL;
}

static bool has_type(const json_t *value, const char *type)
{
	if (text_equal(type, "integer"))
		return json_is_integer(value);
	return text_equal(type, "boolean") ? json_is_boolean(value) : json_is_string(value);
}

/* Null counts as absent, since some models send it for whatever is optional. */
static int check_arguments(const struct tool *tool, const json_t *given, json_t *checked,
			   struct error *err)
{
	owned(json) rest = given ? json_copy((json_t *)given) : json_object();

	for (const struct parameter *each = tool->parameters; each->name; each++) {
		json_t *value = json_object_get(given, each->name);
		bool absent = !value || json_is_null(value);

		if (absent ? each->required : !has_type(value, each->type))
			return error_set(err, FAULT_USAGE, "%s needs '%s', of type %s", tool->name,
					 each->name, each->type);
		if (!absent && !text_equal(each->name, "stack"))
			json_object_set(checked, each->name, value);
		json_object_del(rest, each->name);
	}
	if (json_object_size(rest) == 0)
		return 0;
	return error_set(err, FAULT_USAGE, "%s has no argument '%s'", tool->name,
			 json_object_iter_key(json_object_iter(rest)));
}

json_t *mcp_tool_result(const char *text, bool failed)
{
	return json_pack("{s[{ss so}] sb}", "content", "type", "text", "text", json_text(text),
			 "isError", failed);
}

json_t *mcp_tool_call(const struct invocation *cli, const char *name, const json_t *arguments)
{
	const struct tool *tool = find(name);
	scoped(tool_run) tool_run = { cli, json_get_text(arguments, "stack"), json_object() };
	scoped(error) err = { 0 };

	if (!tool)
		return mcp_tool_result("there is no such tool", true);
	if (check_arguments(tool, arguments, tool_run.arguments, &err) == 0 &&
	    tool->run(&tool_run, &err) == 0)
		return mcp_tool_result(buffer_text(&tool_run.text), tool_run.failed);
	buffer_printf(&tool_run.text, "error: %s", err.text);
	if (err.place)
		buffer_printf(&tool_run.text, "\n  at %s", err.place);
	if (err.hint)
		buffer_printf(&tool_run.text, "\nhint: %s", err.hint);
	return mcp_tool_result(buffer_text(&tool_run.text), true);
}
