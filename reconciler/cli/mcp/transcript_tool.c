/* The tool `transcript`. */
#include <string.h>

#include "cli/mcp/excerpt.h"
#include "cli/mcp/tools.h"

enum { OTHERS_MAX = 10 };

static void add_other(struct tool_run *run, const json_t *other)
{
	tool_add_note(run, "another stack of this name began at %s; its transcript has 'id': %zu",
		      json_get_text(other, "began"), (size_t)json_get_number(other, "id"));
}

static void add_heading(struct tool_run *run, const json_t *page)
{
	const json_t *others = json_object_get(page, "others");
	size_t dropped = (size_t)json_get_number(page, "dropped");
	size_t lost = (size_t)json_get_number(page, "lost");

	run->failed = !json_get_flag(page, "intact");
	buffer_printf(&run->text, "transcript %zu ", (size_t)json_get_number(page, "id"));
	if (run->failed)
		buffer_printf(&run->text, "does not match the audit trail: %s\n",
			      json_get_text(page, "problem"));
	else if (json_get_flag(page, "committed"))
		buffer_add_text(&run->text, "matches the audit trail\n");
	else
		buffer_add_text(&run->text,
				"is ahead of the audit trail, which cannot be written\n");
	if (dropped > 0)
		tool_add_note(run, "its first %zu entries are no longer kept", dropped);
	if (lost > 0)
		tool_add_note(run, "%zu entries could not be written", lost);
	for (size_t i = 0; i < MIN(json_array_size(others), OTHERS_MAX); i++)
		add_other(run, json_array_get(others, json_array_size(others) - 1 - i));
	if (json_array_size(others) > OTHERS_MAX)
		tool_add_note(run, "%zu more stacks had this name",
			      json_array_size(others) - OTHERS_MAX);
}

/* Returns false if the result has no room for it. The first always has room. */
static bool add_entry(struct tool_run *run, json_t *entry, bool is_first)
{
	json_object_del(entry, "nonce");

	owned(char) line = json_dumps(entry, JSON_COMPACT);

	if (!is_first && run->text.size + strlen(line) > EXCERPT_MAX)
		return false;
	excerpt_add_ends(&run->text, line, strlen(line), EXCERPT_MAX,
			 "only the command line's 'paddock transcript' shows them");
	buffer_add_text(&run->text, "\n");
	return true;
}

static int transcript(struct tool_run *run, struct error *err)
{
	owned(json) page = NULL;
	size_t shown = 0;

	/* The route takes no 0, which a model may well send for the start. */
	if (json_get_number(run->arguments, "after") == 0)
		json_object_del(run->arguments, "after");
	if (tool_ask(run, "GET", "/transcript", &page, err) < 0)
		return -1;

	const json_t *entries = json_object_get(page, "entries");

	add_heading(run, page);
	while (shown < json_array_size(entries) &&
	       add_entry(run, json_array_get(entries, shown), shown == 0))
		shown++;
	if (shown < json_array_size(entries) || json_get_number(page, "next"))
		tool_add_note(run, "more entries follow; call transcript again with 'after': %zu",
			      (size_t)json_get_number(json_array_get(entries, shown - 1), "index"));
	return 0;
}

const struct tool tool_transcript = {
	"transcript",
	transcript,
	EFFECT_READS,
	"Gives what was run, read and written in a stack, oldest first, as a line of JSON for each "
	"entry and in parts of about 32 KiB. It still works for a while after the stack is gone.",
	{ PARAMETER_STACK,
	  { "after", TYPE_INTEGER, "Start after the entry with this index." },
	  { "id", TYPE_INTEGER, "The transcript of an earlier stack of this name." } },
};
