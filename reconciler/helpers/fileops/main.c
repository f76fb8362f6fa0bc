/*
 * paddock-fileops reads and writes a stack's files for a caller of the API. It runs in the sandbox
 * like any command, so it reaches only what the stack can, and it needs nothing of an image.
 * base/fileops.h has its arguments and its answers.
 */
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "archive/pack.h"
#include "archive/tar_reader.h"
#include "archive/unpack.h"
#include "base/file.h"
#include "base/fileops.h"
#include "base/text.h"
#include "helpers/fileops/contents.h"
#include "helpers/fileops/search.h"
#include "helpers/fileops/walk.h"

/* A regular expression can take any amount, and the stack's services need theirs. */
enum { MEMORY_MAX = 256 << 20 };

static uint64_t number(const char *argument)
{
	return strtoull(argument, NULL, 10);
}

static int read_input(struct buffer *input, struct error *err)
{
	if (fd_read_all(STDIN_FILENO, FILEOPS_READ_MAX, input) < 0)
		return error_errno(err, "cannot read the input");
	return 0;
}

static int run_read(const char *path, char **more, struct buffer *answer, struct error *err)
{
	return contents_read(path, number(more[0]), number(more[1]), answer, err);
}

static int run_write(const char *path, char **more UNUSED, struct buffer *answer UNUSED,
		     struct error *err)
{
	scoped(buffer) input = { 0 };

	return read_input(&input, err) < 0 ? -1 : contents_write(path, &input, err);
}

static int run_edit(const char *path, char **more, struct buffer *answer, struct error *err)
{
	scoped(buffer) input = { 0 };
	size_t old_size = number(more[0]);

	if (read_input(&input, err) < 0)
		return -1;
	if (old_size == 0 || old_size > input.size)
		return error_set(err, FAULT_USAGE, "the input lacks the text to replace");

	const struct edit edit = { { input.data, old_size },
				   { input.data + old_size, input.size - old_size },
				   text_equal(more[1], "all") };

	return contents_edit(path, &edit, answer, err);
}

static int run_list(const char *path, char **more, struct buffer *answer, struct error *err)
{
	return walk_list(path, number(more[0]), number(more[1]), answer, err);
}

static int run_search(const char *path, char **more, struct buffer *answer, struct error *err)
{
	const struct search_query query = { more[0], more[1], number(more[2]) };

	return search_run(path, &query, answer, err);
}

static void print_totals(const struct copy_totals *totals)
{
	fprintf(stderr, "%" PRIu64 " file%s, %" PRIu64 " byte%s\n", totals->files,
		plural(totals->files), totals->bytes, plural(totals->bytes));
}

static int run_copy_in(const char *path, char **more, struct buffer *answer UNUSED,
		       struct error *err)
{
	scoped(tar_reader) reader = { STDIN_FILENO };
	const struct entry_source source = tar_reader_source(&reader);
	struct copy_totals totals = { 0 };

	if (unpack(&source, &(struct unpack_options){ path, more[0] }, &totals, err) < 0)
		return -1;
	print_totals(&totals);
	return 0;
}

static int run_copy_out(const char *path, char **more UNUSED, struct buffer *answer UNUSED,
			struct error *err)
{
	scoped(packed) packed = { 0 };

	if (pack(path, STDOUT_FILENO, &packed, err) < 0)
		return -1;
	print_totals(&packed.totals);
	list_each (warning, &packed.warnings)
		fprintf(stderr, "%s\n", *warning);
	return 0;
}

static const struct verb {
	const char *name;
	int more; /* how many arguments follow the path */
	int (*run)(const char *path, char **more, struct buffer *answer, struct error *err);
} verbs[] = {
	{ "read", 2, run_read },	 { "write", 0, run_write },   { "edit", 2, run_edit },
	{ "list", 2, run_list },	 { "search", 3, run_search }, { "copy-in", 1, run_copy_in },
	{ "copy-out", 0, run_copy_out },
};

static int run(int argc, char **argv, struct buffer *answer, struct error *err)
{
	enum { AT_VERB = 1, AT_PATH, AT_MORE };

	if (setrlimit(RLIMIT_DATA, &(struct rlimit){ MEMORY_MAX, MEMORY_MAX }) < 0)
		return error_errno(err, "cannot bound the memory");
	for (const struct verb *verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++)
		if (argc == AT_MORE + verb->more && text_equal(argv[AT_VERB], verb->name))
			return verb->run(argv[AT_PATH], argv + AT_MORE, answer, err);
	return error_set(err, FAULT_USAGE, "usage: paddock-fileops VERB PATH [ARGUMENT]...");
}

int main(int argc, char **argv)
{
	scoped(buffer) answer = { 0 };
	scoped(error) err = { 0 };

	if (run(argc, argv, &answer, &err) == 0)
		return fd_write_all(STDOUT_FILENO, answer.data, answer.size) < 0 ? EXIT_FAILURE : 0;

	owned(char) text = text_one_line(err.text);
	owned(char) hint = text_one_line(err.hint ? err.hint : "");

	fprintf(stderr, "%s\n%s\n", text, hint);
	return FILEOPS_EXIT_FAULT + (int)err.kind;
}
