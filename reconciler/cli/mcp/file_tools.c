/* The tools that change, list and search a stack's files. */
#include "base/text.h"
#include "cli/mcp/excerpt.h"
#include "cli/mcp/tools.h"

/* clang-format off */
#define PARAMETER_DIRECTORY \
	{ "path", TYPE_STRING, "Where to look; by default /src (with 'service', its workdir)." }
/* clang-format on */

static int write_file(struct tool_run *run, struct error *err)
{
	owned(json) reply = NULL;

	if (tool_ask(run, "POST", "/files/write", &reply, err) < 0)
		return -1;
	buffer_printf(&run->text, "wrote %zu bytes", (size_t)json_get_number(reply, "size"));
	return 0;
}

const struct tool tool_write_file = {
	"write_file",
	write_file,
	EFFECT_DESTROYS,
	"Writes a whole text file inside a stack, making its directories. A running service may "
	"need a restart to see it. One that is built from a Dockerfile runs its image, and sees no "
	"edit of /src that it does not mount.",
	{ PARAMETER_STACK,
	  PARAMETER_PATH,
	  { "content", TYPE_STRING, "The new text.", true },
	  PARAMETER_SERVICE,
	  PARAMETER_ROOT },
};

static int edit_file(struct tool_run *run, struct error *err)
{
	owned(json) reply = NULL;

	if (tool_ask(run, "POST", "/files/edit", &reply, err) < 0)
		return -1;

	size_t replaced = (size_t)json_get_number(reply, "replaced");

	buffer_printf(&run->text, "replaced %zu occurrence%s", replaced, plural(replaced));
	return 0;
}

const struct tool tool_edit_file = {
	"edit_file",
	edit_file,
	EFFECT_DESTROYS,
	"Replaces an exact text in a file inside a stack. It changes nothing if the text is not "
	"there, or is there more than once and 'all' is not set.",
	{ PARAMETER_STACK,
	  PARAMETER_PATH,
	  { "old", TYPE_STRING, "The text to replace, with its white space.", true },
	  { "new", TYPE_STRING, "What takes its place.", true },
	  { "all", TYPE_BOOLEAN, "Replace every occurrence." },
	  PARAMETER_SERVICE,
	  PARAMETER_ROOT },
};

/* What a route has found, and how to show it. */
struct findings {
	const char *below, *member;
	void (*add_line)(struct buffer *text, const json_t *item);
	const char *advice; /* how to get what is left out */
};

static int add_findings(struct tool_run *run, const struct findings *findings, struct error *err)
{
	owned(json) reply = NULL;
	size_t shown = 0;

	if (tool_ask(run, "POST", findings->below, &reply, err) < 0)
		return -1;

	const json_t *items = json_object_get(reply, findings->member);
	size_t skipped = (size_t)json_get_number(reply, "skipped");

	for (; shown < json_array_size(items) && run->text.size < EXCERPT_MAX; shown++)
		findings->add_line(&run->text, json_array_get(items, shown));
	if (shown < json_array_size(items) || json_get_flag(reply, "truncated"))
		tool_add_note(run, "it stopped after %zu %s; %s", shown, findings->member,
			      findings->advice);
	else if (shown == 0)
		tool_add_note(run, "no %s", findings->member);
	if (skipped > 0)
		tool_add_note(run, "%zu files or directories could not be read", skipped);
	return 0;
}

static void add_entry(struct buffer *text, const json_t *entry)
{
	const char *type = json_get_text(entry, "type");

	excerpt_add_member(text, entry, "path");
	if (text_equal(type, "file"))
		buffer_printf(text, " (%zu bytes)\n", (size_t)json_get_number(entry, "size"));
	else if (text_equal(type, "directory"))
		buffer_add_text(text, "/\n");
	else
		buffer_printf(text, " (%s)\n", type);
}

static int list_files(struct tool_run *run, struct error *err)
{
	static const struct findings entries = {
		"/files/list", "entries", add_entry,
		"give a 'path' further down or less 'depth', or use exec, with find"
	};

	return add_findings(run, &entries, err);
}

const struct tool tool_list_files = {
	"list_files",
	list_files,
	EFFECT_READS,
	"Lists a directory inside a stack, up to 1,000 entries. It enters no .git.",
	{ PARAMETER_STACK,
	  PARAMETER_DIRECTORY,
	  { "depth", TYPE_INTEGER, "How many levels; by default 1." },
	  PARAMETER_SERVICE,
	  PARAMETER_ROOT },
};

static void add_match(struct buffer *text, const json_t *match)
{
	excerpt_add_member(text, match, "path");
	buffer_printf(text, ":%zu:", (size_t)json_get_number(match, "line"));
	excerpt_add_member(text, match, "text");
	buffer_add_text(text, json_get_flag(match, "truncated") ? " [the line goes on]\n" : "\n");
}

static int search_files(struct tool_run *run, struct error *err)
{
	static const struct findings matches = {
		"/files/search", "matches", add_match,
		"narrow 'pattern', 'path' or 'glob', or raise 'limit'"
	};

	return add_findings(run, &matches, err);
}

const struct tool tool_search_files = {
	"search_files",
	search_files,
	EFFECT_READS,
	"Finds the lines that match in a stack's files, and gives each as PATH:LINE:TEXT. It "
	"leaves out .git, binary files and links.",
	{ PARAMETER_STACK,
	  { "pattern", TYPE_STRING, "A regular expression, as for grep -E.", true },
	  PARAMETER_DIRECTORY,
	  { "glob", TYPE_STRING, "Only these files, such as *.{ts,tsx} or src/**/*.py." },
	  { "limit", TYPE_INTEGER, "How many lines at most; by default 100." },
	  PARAMETER_SERVICE,
	  PARAMETER_ROOT },
};
