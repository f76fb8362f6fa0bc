/* The tool `diff`. In place of a patch that is too long, it fails with a list of the files. */
#include "base/base64.h"
#include "base/json_bytes.h"
#include "cli/mcp/diff_summary.h"
#include "cli/mcp/excerpt.h"
#include "cli/mcp/tools.h"

/* A patch with escapes would not apply. */
static void add_patch(struct tool_run *run, const char *bytes, size_t size)
{
	if (excerpt_is_text(bytes, size)) {
		buffer_add(&run->text, bytes, size);
		return;
	}

	owned(char) encoded = base64_encode(&(struct buffer){ (char *)bytes, size });

	buffer_printf(&run->text, "The patch is not UTF-8. In base64:\n%s", encoded);
}

static int add_part(struct tool_run *run, const struct buffer *patch, size_t offset,
		    struct error *err)
{
	if (offset > patch->size)
		return error_set(err, FAULT_INPUT,
				 "'offset' is beyond the patch, which has %zu bytes", patch->size);

	const char *start = buffer_text(patch) + offset;
	size_t size = excerpt_fit(start, patch->size - offset, EXCERPT_MAX);

	add_patch(run, start, size);
	if (offset + size < patch->size)
		tool_add_note(run, "%zu more bytes follow; call diff again with 'offset': %zu",
			      patch->size - offset - size, offset + size);
	return 0;
}

/* For a run that fails in any case. If the list cannot be had either, it adds nothing. */
static void add_changed_files(struct tool_run *run)
{
	scoped(error) ignored = { 0 };
	scoped(buffer) counts = { 0 };
	owned(json) reply = NULL;

	json_object_set_new(run->arguments, "format", json_text("numstat"));
	if (tool_ask(run, "GET", "/diff", &reply, &ignored) < 0 ||
	    json_get_bytes(reply, "patch", &counts, &ignored) < 0)
		return;
	diff_summary_add(&run->text, buffer_text(&counts), json_get_flag(reply, "truncated"));
	tool_add_note(run, "call diff with one of these as 'path' to see only that");
}

static int diff(struct tool_run *run, struct error *err)
{
	const char *path = json_get_text(run->arguments, "path");
	bool wants_part = json_object_get(run->arguments, "offset") != NULL;
	size_t offset = tool_take_number(run, "offset");
	scoped(buffer) patch = { 0 };
	owned(json) reply = NULL;

	if (tool_ask(run, "GET", "/diff", &reply, err) < 0) {
		/* The API refuses a patch beyond its own bound in this way. */
		if (err->kind == FAULT_INPUT)
			add_changed_files(run);
		return -1;
	}
	if (json_get_bytes(reply, "patch", &patch, err) < 0)
		return -1;
	if (path && patch.size == 0) {
		error_set(err, FAULT_MISSING, "nothing has changed at or below '%s'", path);
		return error_hint(err,
				  "a path counts from the top of the repository, as in the patch");
	}
	if (wants_part)
		return add_part(run, &patch, offset, err);
	if (patch.size <= run->max) {
		add_patch(run, buffer_text(&patch), patch.size);
		return 0;
	}
	add_changed_files(run);
	error_set(err, FAULT_INPUT, "the patch has %zu bytes, which is too long for one result",
		  patch.size);
	return error_hint(err, "give 'offset': 0 for it in parts, or 'whole': true for all of it");
}

const struct tool tool_diff = {
	"diff",
	diff,
	EFFECT_READS,
	"Gives what has changed in a stack's /src, as a patch for git apply at the top of the "
	"source's repository; it is empty if nothing has. If the stack uses several repositories, "
	"a line that starts with # names that of each part. Beyond 128 KiB it fails, and lists "
	"the changed files.",
	{ PARAMETER_STACK,
	  { "path", TYPE_STRING, "Only this file or directory, named as in the patch." },
	  { "offset", TYPE_INTEGER, "Give a part of up to 32 KiB, from this byte on." },
	  PARAMETER_WHOLE },
};
