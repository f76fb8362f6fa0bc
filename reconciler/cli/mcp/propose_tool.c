/* The tool `propose`. */
#include "base/text.h"
#include "cli/mcp/tools.h"

static int propose(struct tool_run *run, struct error *err)
{
	owned(json) reply = NULL;

	if (tool_ask(run, "POST", "/propose", &reply, err) < 0)
		return -1;

	size_t commits = (size_t)json_get_number(reply, "commits");
	size_t uncommitted = (size_t)json_get_number(reply, "uncommitted");
	size_t uncommittable = (size_t)json_get_number(reply, "uncommittable");
	size_t number = (size_t)json_get_number(reply, "number");
	const char *url = json_get_text(reply, "url");

	buffer_printf(&run->text, "branch %s has %zu commit%s, up to %s\n",
		      json_get_text(reply, "branch"), commits, plural(commits),
		      json_get_text(reply, "head"));
	if (number > 0)
		buffer_printf(&run->text, "%s pull request %zu%s%s\n",
			      json_get_flag(reply, "updated") ? "updated" : "opened", number,
			      url ? ": " : "", url ? url : "");
	else
		buffer_add_text(&run->text, "there is no forge, and so no pull request\n");
	if (uncommitted > 0)
		tool_add_note(run, "left out, as not committed: %zu changed path%s", uncommitted,
			      plural(uncommitted));
	if (uncommittable > 0)
		tool_add_note(run, "left out: changes to %zu LFS file%s or submodule%s",
			      uncommittable, plural(uncommittable), plural(uncommittable));
	return 0;
}

const struct tool tool_propose = {
	"propose",
	propose,
	EFFECT_DESTROYS,
	"Pushes the commits of a stack's /repo to the stack's own branch, in place of what that "
	"had, and opens or updates its pull request. The stack must come from up with 'checkout'. "
	"Commit first, with git through exec.",
	{ PARAMETER_STACK,
	  { "title", TYPE_STRING, "The pull request's title, in one line.", true },
	  { "body", TYPE_STRING, "Its description, as plain text." } },
	.reaches_out = true,
};
