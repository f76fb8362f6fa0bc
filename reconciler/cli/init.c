/* paddock init */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/pre_commit.h"
#include "git/work_tree.h"
#include "source/checkout.h"
#include "spec/host/config.h"
#include "spec/stack/stack.h"

#define SOURCE "hello"
#define SPEC CONFIG_DEFAULT_SPECS "/hello.yaml"
#define SCHEMA_NAME "stack.schema.json"
#define SCHEMA CONFIG_DEFAULT_SPECS "/" SCHEMA_NAME
#define PAGE SOURCE "/index.html"

static const char spec[] =
	"# yaml-language-server: $schema=" SCHEMA_NAME "\n"
	"# Merge this file to provision the stack, and delete it to destroy it.\n"
	"name: hello\n"
	"source: " SOURCE "  # a directory of this repository, seen at /src\n"
	"services:\n"
	"  site:\n"
	"    type: static  # or web, worker, store, job or cron, each with a command\n"
	"    port: 8080    # inside the stack; 'paddock status' shows its URL on the host\n"
	"children:  # allows previews, and copies from 'paddock up --parent hello'\n"
	"  capacity: {cpu: 1, memory: 1G, tasks: 512, disk: 1G}  # their ceiling\n";

static const char page[] = "<!doctype html>\n"
			   "<title>Hello</title>\n"
			   "<h1>Hello from Paddock</h1>\n";

/* Writes a file that is one directory below the top, and never over anything. */
static int create(int top, const char *path, const char *text, struct error *err)
{
	owned(char) directory = path_parent(path);

	if (mkdirat(top, directory, 0777) < 0 && errno != EEXIST)
		return error_errno(err, "cannot make directory '%s'", directory);

	owned_fd fd = openat(top, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0)
		return error_errno(err, "cannot write '%s'", path);
	printf("wrote %s\n", path);
	return 0;
}

/* The schema goes into the repository, so that editors find it on a machine without Paddock. */
static int create_schema(int top, struct error *err)
{
	owned(json) schema = stack_schema();
	owned(char) text = json_pretty(schema);

	if (faccessat(top, SCHEMA, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return 0;
	return create(top, SCHEMA, text, err);
}

static void print_next_steps(const char *top, bool in_git)
{
	owned(char) here = path_absolute(".");
	owned(char) printable = text_one_line(top);

	if (text_equal(here, top))
		puts("\nnext:");
	else
		printf("\nnext, in %s:\n", printable);
	if (!in_git)
		puts("  git init && paddock init --hook");
	printf("  git add %s" CONFIG_DEFAULT_SPECS " " SOURCE
	       " && git commit -m 'Add the hello stack'\n",
	       work_tree_is_sparse(top) ? "--sparse " : "");
	puts("  sudo paddock serve --repo \"$PWD\"\n"
	     "and in another terminal, for its URL:\n"
	     "  sudo paddock status");
}

static int write_stack(const char *top, struct error *err)
{
	/* An existing directory is not used either: the stack would publish what is in it. */
	static const char *const in_the_way[] = { SPEC, CONFIG_DEFAULT_SPECS "/hello.yml", SOURCE };
	owned_fd directory = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat status;

	if (directory < 0)
		return error_errno(err, "cannot open '%s'", top);
	for (size_t i = 0; i < ARRAY_SIZE(in_the_way); i++) {
		if (fstatat(directory, in_the_way[i], &status, AT_SYMLINK_NOFOLLOW) == 0 ||
		    work_tree_left_out(top, in_the_way[i]) != LEFT_OUT_NOTHING) {
			error_set(err, FAULT_INPUT, "'%s/%s' already exists", top, in_the_way[i]);
			return error_hint(err,
					  "nothing was written; move it away to start afresh, or "
					  "install only the Git hook with --hook");
		}
	}
	if (create(directory, SPEC, spec, err) < 0 || create_schema(directory, err) < 0)
		return -1;
	return create(directory, PAGE, page, err);
}

static int run(const struct invocation *cli, struct error *err)
{
	owned(char) top = checkout_find_top(".");
	owned(char) git = text_format("%s/.git", top);
	scoped(error) no_hook = { 0 };
	bool in_git = file_exists(git);

	if (cli_option(cli, "hook"))
		return pre_commit_install(top, err);
	if (write_stack(top, err) < 0)
		return -1;
	/* A hook that cannot be installed is no failure: the stack works without it. */
	if (in_git && pre_commit_install(top, &no_hook) < 0) {
		log_warning("no pre-commit hook was installed: %s", no_hook.text);
		if (no_hook.hint)
			log_info("hint: %s", no_hook.hint);
	}
	if (work_tree_uses_sha256(top)) {
		log_warning(
			"this repository uses SHA-256, and 'paddock serve' can follow only SHA-1");
		log_info("hint: serve a repository made with 'git init --object-format=sha1'");
	}
	print_next_steps(top, in_git);
	return 0;
}

CLI_COMMAND(init) = {
	.position = 10,
	.name = "init",
	.summary = "write a first stack into this checkout",
	.description =
		"Writes " SPEC ", the page that it serves and a schema for editors at\n"
		"the top of the checkout that you are in, and installs a pre-commit hook that\n"
		"validates what is staged. It overwrites nothing, and needs no root.",
	.example = "paddock init",
	.options = (const struct cli_option[]){ { "hook", 0, NULL, "only install the hook" },
						{ 0 } },
	.run = run,
};
