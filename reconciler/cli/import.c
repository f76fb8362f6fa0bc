/* paddock import */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "compose/compose.h"
#include "compose/path_kind.h"
#include "git/work_tree.h"
#include "source/checkout.h"
#include "spec/fields/name.h"
#include "spec/host/config.h"
#include "spec/yaml/limits.h"

static int check_name(const char *name, struct error *err)
{
	if (!name)
		return 0;
	if (text_after(name, "pr-"))
		return error_set(err, FAULT_INPUT, "names that start with 'pr-' are for previews");
	return name_check(name, err);
}

static int read_input(const char *file, struct buffer *contents, struct error *err)
{
	if (!text_equal(file, "-"))
		return file_read(file, LIMIT_FILE_BYTES, contents, err);
	if (fd_read_all(STDIN_FILENO, LIMIT_FILE_BYTES, contents) < 0)
		return error_errno(err, "cannot read the standard input");
	return 0;
}

static int refuse_existing(const char *path, struct error *err)
{
	error_set(err, FAULT_INPUT, "'%s' already exists", path);
	return error_hint(err, "choose another name with --name, or print it with --stdout");
}

static int write_stack(const char *top, const struct compose_result *result, struct error *err)
{
	owned(char) specs = text_format("%s/" CONFIG_DEFAULT_SPECS, top);
	owned(char) file = text_format(CONFIG_DEFAULT_SPECS "/%s.yaml", result->name);
	owned(char) path = text_format("%s/%s", top, file);

	if (work_tree_left_out(top, file) != LEFT_OUT_NOTHING)
		return refuse_existing(path, err);
	if (mkdir(specs, 0777) < 0 && errno != EEXIST)
		return error_errno(err, "cannot make directory '%s'", specs);

	owned_fd fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0 && errno == EEXIST)
		return refuse_existing(path, err);
	if (fd < 0 || fd_write_all(fd, result->yaml, strlen(result->yaml)) < 0)
		return error_errno(err, "cannot write '%s'", path);
	printf("wrote %s: %zu service%s\n", file, result->services, plural(result->services));
	return 0;
}

static void print_notes(const struct problems *notes)
{
	list_each (note, notes) {
		owned(char) text = text_format("%s:%u: %s", note->file, note->line, note->message);
		owned(char) line = text_one_line(text);

		fprintf(stderr, "%s\n", line);
	}
	fputs("unlike in Compose, volumes start anew, ports are published on loopback only,\n"
	      "and the stack reaches nothing outside until its 'egress' allows that\n",
	      stderr);
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *file = cli_operand(cli, 0);
	owned(char) parent = path_parent(file);
	owned(char) directory = path_absolute(parent);
	owned(char) top = checkout_find_top(".");
	const struct compose_query query = { file, directory, top, cli_option(cli, "name"),
					     compose_path_kind };
	scoped(buffer) contents = { 0 };
	scoped(compose_result) result = { 0 };

	if (check_name(query.name, err) < 0 || read_input(file, &contents, err) < 0 ||
	    compose_import(&query, &contents, &result, err) < 0)
		return -1;
	if (cli_option(cli, "stdout"))
		fputs(result.yaml, stdout);
	else if (write_stack(top, &result, err) < 0)
		return -1;
	if (fflush(stdout) != 0)
		return error_errno(err, "cannot write the standard output");
	print_notes(&result.notes);
	return 0;
}

CLI_COMMAND(import) = {
	.position = 20,
	.name = "import",
	.operands = "FILE",
	.min_operands = 1,
	.max_operands = 1,
	.summary = "write a stack from a Compose file",
	.description =
		"Writes " CONFIG_DEFAULT_SPECS
		"/NAME.yaml in the checkout that you are in, from a\n"
		"Compose file or, for '-', from standard input. It lists by line what it could\n"
		"not carry over. It reads neither .env nor your environment, overwrites nothing,\n"
		"and needs no root.",
	.example = "paddock import compose.yaml\npaddock import compose.yaml --name shop --stdout",
	.options =
		(const struct cli_option[]){
			{ "name", 0, "NAME", "the stack's name (default: the Compose project's)" },
			{ "stdout", 0, NULL, "print the stack, and write no file" },
			{ 0 } },
	.run = run,
};
