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

static void print_line(const char *indent, const char *text)
{
	owned(char) line = text_one_line(text);

	fprintf(stderr, "%s%s\n", indent, line);
}

static void print_commands(const char *heading, const struct strings *commands)
{
	if (commands->count > 0)
		print_line("", heading);
	list_each (command, commands)
		print_line("  ", *command);
}

static void print_report(const struct compose_query *query, const struct compose_result *result)
{
	list_each (note, &result->notes) {
		owned(char) text = text_format("%s:%u: %s", note->file, note->line, note->message);

		print_line("", text);
	}
	list_each (path, &query->overrides)
		print_line("merged with ", path_name(*path));
	list_each (remark, &result->remarks)
		print_line("", *remark);
	print_commands("the stack needs these secrets; each command reads one from standard input:",
		       &result->required);
	print_commands("it also runs without these:", &result->optional);
	fputs("unlike in Compose, volumes start anew, ports are published on loopback only,\n"
	      "and the stack reaches nothing outside until its 'egress' allows that\n",
	      stderr);
}

/* Compose lays compose.override.yaml over compose.yaml, and likewise for its other usual names. */
static void find_override(const char *file, const char *directory, struct strings *overrides)
{
	static const char *const stems[] = { "compose", "docker-compose" };
	static const char *const endings[] = { "yaml", "yml" };
	owned(char) stem = text_slice(path_name(file), strcspn(path_name(file), "."));
	const char *ending = text_after(path_name(file) + strlen(stem), ".");

	if (text_index(stem, stems, ARRAY_SIZE(stems)) < 0 ||
	    text_index(ending, endings, ARRAY_SIZE(endings)) < 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(endings) && overrides->count == 0; i++) {
		owned(char) path = text_format("%s/%s.override.%s", directory, stem, endings[i]);

		if (file_exists(path))
			strings_add(overrides, path);
	}
}

static void list_overrides(const struct invocation *cli, const char *directory,
			   struct strings *overrides)
{
	for (size_t i = 1; cli_operand(cli, i); i++) {
		owned(char) path = path_absolute(cli_operand(cli, i));

		strings_add(overrides, path);
	}
	if (overrides->count == 0 && !cli_option(cli, "no-override"))
		find_override(cli_operand(cli, 0), directory, overrides);
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *file = cli_operand(cli, 0);
	owned(char) parent = path_parent(file);
	owned(char) directory = path_absolute(parent);
	owned(char) top = checkout_find_top(".");
	scoped(strings) overrides = { 0 };
	scoped(strings) profiles = { 0 };

	list_overrides(cli, directory, &overrides);
	if (cli_option(cli, "profile"))
		strings_split(&profiles, cli_option(cli, "profile"), ",");

	const struct compose_query query = { file,
					     directory,
					     top,
					     cli_option(cli, "name"),
					     overrides,
					     profiles,
					     compose_path_kind,
					     compose_read_file };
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
	print_report(&query, &result);
	return 0;
}

CLI_COMMAND(import) = {
	.position = 20,
	.name = "import",
	.operands = "FILE...",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.summary = "write a stack from a Compose file",
	.description =
		"Writes " CONFIG_DEFAULT_SPECS
		"/NAME.yaml in the checkout that you are in, from a\n"
		"Compose file or, for '-', from standard input. Further files are laid over the\n"
		"first. It lists by line what it could not carry over. It reads .env and each\n"
		"env_file, and makes a secret of whatever looks like a credential there. It does\n"
		"not read your environment, overwrites nothing, and needs no root.",
	.example = "paddock import compose.yaml\npaddock import compose.yaml --name shop --stdout",
	.options =
		(const struct cli_option[]){
			{ "name", 0, "NAME", "the stack's name (default: the Compose project's)" },
			{ "profile", 0, "NAME", "also import the services of this profile", true },
			{ "no-override", 0, NULL, "leave out compose.override.yaml" },
			{ "stdout", 0, NULL, "print the stack, and write no file" },
			{ 0 } },
	.run = run,
};
