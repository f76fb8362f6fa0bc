/* The tools that make, show, operate and erase a stack. */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/mcp/log_text.h"
#include "cli/mcp/stack_text.h"
#include "cli/mcp/tools.h"
#include "cli/renewal.h"

enum { LOG_LINES = 100 };

static int up(struct tool_run *run, struct error *err)
{
	owned(json) status = NULL;

	if (client_call(run->cli, "POST", "/v1/stacks", run->arguments, &status, err) < 0)
		return -1;
	stack_text_add_started(run, status);
	return 0;
}

const struct tool tool_up = {
	"up",
	up,
	EFFECT_ADDS,
	"Creates a temporary, isolated copy of a parent stack: its services, code and data. Gives "
	"its name, phase and URLs. If the phase is 'waiting' there is no room yet; ask status "
	"until it is 'ready'.",
	{ { "parent", TYPE_STRING,
	    "The stack to copy. Without 'spec', the default is your key's parent, if it has just "
	    "one." },
	  { "name", TYPE_STRING, "By default, a new one." },
	  { "ttl", TYPE_STRING, "How long it lives, such as 2h." },
	  { "ref", TYPE_STRING,
	    "The branch or commit of the main repository to take the code from. For code in "
	    "another repository, put 'source: {ref: BRANCH}' in spec instead." },
	  { "checkout", TYPE_BOOLEAN,
	    "Give it a Git clone with history at /repo, of which /src is a part, to commit in and "
	    "propose." },
	  { "spec", TYPE_STRING, "A stack's YAML, laid over the parent's." } },
};

static int status(struct tool_run *run, struct error *err)
{
	bool wants_part = json_object_get(run->arguments, "offset") != NULL;
	size_t offset = tool_take_number(run, "offset");
	owned(json) reply = NULL;

	if ((run->stack ? tool_ask(run, "GET", "", &reply, err) :
			  client_call(run->cli, "GET", "/v1/stacks", NULL, &reply, err)) < 0)
		return -1;
	stack_text_add_status(run, reply, offset);
	run->failed = !wants_part && json_object_get(reply, "left_out");
	return 0;
}

const struct tool tool_status = {
	"status",
	status,
	EFFECT_READS,
	"Gives the phase, services and URLs of one stack, or of all that you may see. Beyond 128 "
	"KiB it fails, and gives a short list.",
	{ { "stack", TYPE_STRING, "The stack's name." },
	  { "offset", TYPE_INTEGER, "Skip this many stacks of the list." },
	  PARAMETER_WHOLE },
};

static int logs(struct tool_run *run, struct error *err)
{
	if (!json_object_get(run->arguments, "last"))
		json_object_set_new(run->arguments, "last", json_integer(LOG_LINES));
	return log_text_add(run, run->stack, run->arguments, run->max, err);
}

const struct tool tool_logs = {
	"logs",
	logs,
	EFFECT_READS,
	"Gives the last lines that a stack's services have printed, or an empty text if there "
	"are none. Beyond 128 KiB it gives the newest that fit.",
	{ PARAMETER_STACK,
	  { "service", TYPE_STRING, "Only this service, or 'build' or 'verify'." },
	  { "grep", TYPE_STRING, "Only lines that match this regular expression." },
	  { "since", TYPE_STRING, "Only from this time on, such as 10m for ten minutes ago." },
	  { "until", TYPE_STRING, "Only up to this time." },
	  { "last", TYPE_INTEGER, "How many lines; by default 100." },
	  PARAMETER_WHOLE },
};

static int service(struct tool_run *run, struct error *err)
{
	return stack_text_operate(run, "POST", "/service", err);
}

const struct tool tool_service = {
	"service",
	service,
	EFFECT_DESTROYS,
	"Starts, stops or restarts a service of a stack, and waits until that is done.",
	{ PARAMETER_STACK,
	  { "service", TYPE_STRING, "The service's name.", true },
	  { "verb", TYPE_STRING, "start, stop or restart.", true } },
};

static int verify(struct tool_run *run, struct error *err)
{
	return stack_text_operate(run, "POST", "/verify", err);
}

const struct tool tool_verify = {
	"verify",
	verify,
	EFFECT_ADDS,
	"Runs a stack's checks. Gives each one's result, and the last lines of any that fails.",
	{ PARAMETER_STACK },
};

static int renew(struct tool_run *run, struct error *err)
{
	scoped(renewal) renewal = { 0 };

	if (renewal_request(run->cli, run->stack, &renewal, err) < 0)
		return -1;

	const json_t *stack = json_array_get(json_object_get(renewal.status, "stacks"), 0);
	owned(char) notice = renewal_notice(&renewal);

	if (!notice) {
		buffer_printf(&run->text, "ok: stack %s now lives until %s", run->stack,
			      json_get_text(stack, "expires"));
		return 0;
	}
	buffer_printf(&run->text, "%s\n", notice);
	stack_text_add_restarted(run, stack);
	return 0;
}

const struct tool tool_renew = {
	"renew",
	renew,
	EFFECT_ADDS,
	"Gives a temporary stack its whole ttl again. One that has expired has lost its data and "
	"changes, and comes back as a new, empty stack.",
	{ PARAMETER_STACK },
};

static int down(struct tool_run *run, struct error *err)
{
	owned(json) reply = NULL;

	/* The route's own default is true. */
	json_object_set_new(run->arguments, "all",
			    json_boolean(json_get_flag(run->arguments, "all")));
	if (tool_ask(run, "DELETE", "", &reply, err) < 0)
		return -1;

	const json_t *erased = json_object_get(reply, "erased");

	run->failed = json_array_size(json_object_get(reply, "stacks")) > 0;
	if (run->failed)
		stack_text_add_status(run, reply, 0);
	else if (json_array_size(erased) == 0)
		buffer_printf(&run->text, "stack %s is gone", run->stack);
	else
		json_each (name, erased)
			buffer_printf(&run->text, "%sstack %s is gone", run->text.size ? "\n" : "",
				      json_string_value(name));
	return 0;
}

const struct tool tool_down = {
	"down",
	down,
	EFFECT_DESTROYS,
	"Erases a stack that up made, with its data and changes. Take its diff, or propose, first.",
	{ PARAMETER_STACK,
	  { "all", TYPE_BOOLEAN,
	    "Needed for one of several slices: they are all erased together." } },
};
