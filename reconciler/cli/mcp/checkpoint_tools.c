/* The tools that keep a stack's files as they are, go back to them, or copy them. */
#include "cli/mcp/stack_text.h"
#include "cli/mcp/tools.h"

static int checkpoint(struct tool_run *run, struct error *err)
{
	bool lists = tool_take_flag(run, "list"), deletes = tool_take_flag(run, "delete");
	owned(json) reply = NULL;

	if (lists && deletes)
		return error_set(err, FAULT_USAGE, "give only one of 'list' and 'delete'");
	if (!lists)
		return stack_text_operate(run, deletes ? "DELETE" : "POST", "/checkpoints", err);
	json_object_clear(run->arguments);
	if (tool_ask(run, "GET", "/checkpoints", &reply, err) < 0)
		return -1;
	tool_add_json(run, reply);
	return 0;
}

const struct tool tool_checkpoint = {
	"checkpoint",
	checkpoint,
	EFFECT_DESTROYS,
	"Keeps a stack's /state, /src and HOME as they are now, so that restore can go back to "
	"them. Take one before a risky step. Checkpoints count against the stack's disk cap.",
	{ PARAMETER_STACK,
	  { "name", TYPE_STRING, "The checkpoint's name; by default, a new one." },
	  { "list", TYPE_BOOLEAN, "List the stack's checkpoints instead." },
	  { "delete", TYPE_BOOLEAN, "Delete the checkpoint of that name instead." } },
};

/* For the routes that start the stack again on other files. */
static int replace_files(struct tool_run *run, const char *below, struct error *err)
{
	owned(json) reply = NULL;

	if (tool_ask(run, "POST", below, &reply, err) < 0)
		return -1;

	const json_t *operation = json_array_get(json_object_get(reply, "operations"), 0);

	buffer_printf(&run->text, "%s\n", json_get_text(operation, "summary"));
	stack_text_add_restarted(run, json_array_get(json_object_get(reply, "stacks"), 0));
	return 0;
}

static int restore(struct tool_run *run, struct error *err)
{
	return replace_files(run, "/restore", err);
}

const struct tool tool_restore = {
	"restore",
	restore,
	EFFECT_DESTROYS,
	"Stops a stack, takes its files back to a checkpoint, and starts it. What it had becomes a "
	"checkpoint first.",
	{ PARAMETER_STACK, { "name", TYPE_STRING, "The checkpoint's name.", true } },
};

static int reset(struct tool_run *run, struct error *err)
{
	return replace_files(run, "/reset", err);
}

const struct tool tool_reset = {
	"reset",
	reset,
	EFFECT_DESTROYS,
	"Erases a stack's /state and HOME, and starts it again on fresh data of its parent. It "
	"keeps its name and /src.",
	{ PARAMETER_STACK },
};

static int fork_stack(struct tool_run *run, struct error *err)
{
	owned(json) status = NULL;

	if (tool_ask(run, "POST", "/fork", &status, err) < 0)
		return -1;
	stack_text_add_started(run, status);
	return 0;
}

const struct tool tool_fork = {
	"fork",
	fork_stack,
	EFFECT_ADDS,
	"Makes new stacks from a stack's present files, to try several things side by side. Each "
	"lives on by itself.",
	{ PARAMETER_STACK,
	  { "name", TYPE_STRING, "By default, a new one. Several are NAME-1, NAME-2 and so on." },
	  { "count", TYPE_INTEGER, "How many; by default 1." } },
};
