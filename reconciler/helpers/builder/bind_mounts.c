#include "helpers/builder/bind_mounts.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/process.h"
#include "base/random.h"
#include "base/text.h"
#include "helpers/builder/instructions.h"

enum { MARK_DIGITS = 32 };

/* A path that does not exist is left for buildah to report. */
static int add_digest(const char *path, struct buffer *mark, struct error *err)
{
	static const char script[] =
		"tar --create --sort=name --mtime=@0 --numeric-owner --ignore-failed-read "
		"--file=- --add-file=\"$0\" | sha256sum";
	scoped(process) shell = { 0 };
	scoped(buffer) output = { 0 };

	strings_add_many(&shell.argv, "bash", "-o", "pipefail", "-c", script, path);
	if (process_run(&shell, NULL, PROGRAM_TIMEOUT_MS, &output, err) < 0)
		return error_wrap(err, "cannot read '%s'", path);
	buffer_printf(mark, "%.*s", MARK_DIGITS, buffer_text(&output));
	return 0;
}

/* A source with a variable or a link may stand for any part of the context. */
static char *mounted_path(const char *context, const char *source)
{
	owned(char) path = text_format("/src/%s/%s", context, source);
	struct stat status;

	if (strchr(source, '$') || (lstat(path, &status) == 0 && S_ISLNK(status.st_mode)))
		return text_format("/src/%s/.", context);
	return take(path);
}

/* `written` is what follows "--mount=". A mount of another type adds nothing. */
static int add_mount(const char *written, const char *context, struct buffer *mark,
		     struct error *err)
{
	scoped(strings) options = { 0 };
	const char *source = ".";
	bool from_elsewhere = false;

	strings_split(&options, written, ",");
	list_each (option, &options) {
		if (text_after(*option, "type=") && !text_equal(*option, "type=bind"))
			return 0;
		from_elsewhere = from_elsewhere || text_after(*option, "from=");
		if (text_after(*option, "source=") || text_after(*option, "src="))
			source = strchr(*option, '=') + 1;
	}
	/* The files of another stage do not exist yet, so such a step always runs. */
	if (from_elsewhere) {
		owned(char) unique = random_hex(MARK_DIGITS / 2);

		buffer_add_text(mark, unique);
		return 0;
	}

	owned(char) path = mounted_path(context, source);

	return add_digest(path, mark, err);
}

/* Adds an ARG that changes with what the step mounts, if it has a bind mount. */
static int add_mark(const struct instruction *run, const char *context, unsigned *marks,
		    struct buffer *copy, struct error *err)
{
	scoped(buffer) mark = { 0 };

	for (char **flag = run->words.items + 1; *flag && text_after(*flag, "--"); flag++)
		if (text_after(*flag, "--mount=") &&
		    add_mount(text_after(*flag, "--mount="), context, &mark, err) < 0)
			return -1;
	if (mark.size > 0)
		buffer_printf(copy, "ARG PADDOCK_MOUNTED_%u=%s\n", ++*marks, buffer_text(&mark));
	return 0;
}

int bind_mounts_mark(const struct recipe *recipe, const char *copy, struct error *err)
{
	scoped(buffer) original = { 0 };
	scoped(buffer) marked = { 0 };
	scoped(instructions) instructions = { 0 };
	size_t copied = 0;
	unsigned marks = 0;

	if (file_read(recipe->file, DOCKERFILE_MAX, &original, err) < 0)
		return -1;
	instructions_parse(buffer_text(&original), &instructions);
	list_each (instruction, &instructions) {
		if (!instruction_is(instruction, "RUN"))
			continue;
		buffer_add(&marked, original.data + copied, instruction->offset - copied);
		copied = instruction->offset;
		if (add_mark(instruction, recipe->context, &marks, &marked, err) < 0)
			return -1;
	}
	buffer_add_text(&marked, buffer_text(&original) + copied);
	return file_replace_text(copy, buffer_text(&marked), (struct file_options){ 0 }, err);
}
