/* paddock validate */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "git/user_repo.h"
#include "git/work_tree.h"
#include "source/checkout.h"
#include "source/dockerfile_check.h"
#include "source/front_check.h"
#include "source/source.h"
#include "source/submodules.h"
#include "source/warnings.h"
#include "spec/host/config.h"
#include "spec/workflow/workflow.h"
#include "spec/yaml/limits.h"

/* Without a path only stacks/ is read, since other YAML nearby is not meant for Paddock. */
static int add_default(struct checkouts *checkouts, struct error *err)
{
	owned(char) top = checkout_find_top(".");
	owned(char) specs = text_format("%s/" CONFIG_DEFAULT_SPECS, top);

	if (file_exists(specs))
		return checkouts_add(checkouts, top, err);
	error_set(err, FAULT_MISSING, "'%s' has no " CONFIG_DEFAULT_SPECS "/", top);
	if (work_tree_left_out(top, CONFIG_DEFAULT_SPECS) != LEFT_OUT_NOTHING)
		return error_hint(err, "the sparse checkout leaves it out; use --staged, or run "
				       "'git sparse-checkout add " CONFIG_DEFAULT_SPECS "'");
	return error_hint(err, "name the specs to check, or write a first one with 'paddock init'");
}

static void print_valid(const struct release *release)
{
	owned(char) file = text_one_line(release->file);
	size_t count = release->spec->services.count;

	printf("stack %s is valid: %zu service%s (%s)\n", release->spec->name, count, plural(count),
	       file);
}

struct validation {
	json_t *stacks;
	struct problems problems, warnings;
	size_t workflows;
	bool quiet;
};

static void validation_release(struct validation *validation)
{
	json_decref(validation->stacks);
	problems_release(&validation->problems);
	problems_release(&validation->warnings);
}

static void print_verdict(const struct validation *validation)
{
	size_t problems = validation->problems.count;

	/* The flush puts the problems last where both streams go to one place. */
	fflush(stdout);
	problems_print_warnings(&validation->warnings, stderr);
	problems_print(&validation->problems, stderr);
	if (problems > 1)
		fprintf(stderr, "%zu problems\n", problems);
	if (problems == 0 && json_array_size(validation->stacks) + validation->workflows == 0)
		puts("no stacks are declared");
}

static void validation_add(struct validation *validation, const struct desired *desired)
{
	problems_extend(&validation->problems, &desired->problems);
	list_each (entry, &desired->releases) {
		const struct release *release = entry->value;

		json_array_append_new(validation->stacks, stack_to_json(release->spec));
		if (!validation->quiet)
			print_valid(release);
	}
}

static bool is_workflow(const char *path)
{
	owned(char) absolute = path_absolute(path);
	owned(char) directory = path_parent(absolute);

	return text_equal(path_name(directory), WORKFLOW_DIRECTORY) &&
	       (text_ends_with(path, ".yaml") || text_ends_with(path, ".yml"));
}

/* Other tools keep files in workflows/ too, so one that was not `named` must look like ours. */
static int check_workflow(const char *path, const char *shown, bool named,
			  struct validation *validation, struct error *err)
{
	scoped(buffer) text = { 0 };

	if (file_read(path, LIMIT_FILE_BYTES, &text, err) < 0)
		return named ? -1 : 0;
	if (!named && !strstr(buffer_text(&text), "personas"))
		return 0;

	struct report report = { shown, &validation->problems, .warnings = &validation->warnings };
	owned(workflow) workflow = workflow_parse(buffer_text(&text), text.size, &report);
	owned(char) file = text_one_line(shown);

	validation->workflows++;
	if (workflow && !validation->quiet)
		printf("workflow is valid: %zu persona%s (%s)\n", workflow->personas.count,
		       plural(workflow->personas.count), file);
	return 0;
}

static int check_workflows(struct validation *validation, struct error *err)
{
	owned(char) top = checkout_find_top(".");
	owned(char) directory = text_format("%s/" WORKFLOW_DIRECTORY, top);
	scoped(strings) names = { 0 };
	scoped(error) not_ours = { 0 };

	directory_list(directory, &names, &not_ours);
	list_each (name, &names) {
		owned(char) path = text_format("%s/%s", directory, *name);
		owned(char) shown = text_format(WORKFLOW_DIRECTORY "/%s", *name);

		if (is_workflow(path) && check_workflow(path, shown, false, validation, err) < 0)
			return -1;
	}
	return 0;
}

static int check_files(const struct invocation *cli, struct validation *validation,
		       struct error *err)
{
	scoped(checkouts) checkouts = { 0 };

	if (cli_option(cli, "path") || cli_option(cli, "config"))
		return error_set(err, FAULT_USAGE, "--%s goes with --staged or --rev",
				 cli_option(cli, "path") ? "path" : "config");
	if (cli->operands.count == 0 && add_default(&checkouts, err) < 0)
		return -1;
	list_each (path, &cli->operands)
		if ((is_workflow(*path) ? check_workflow(*path, *path, true, validation, err) :
					  checkouts_add(&checkouts, *path, err)) < 0)
			return -1;
	list_each (checkout, &checkouts) {
		owned(desired) desired = NULL;

		if (checkout_read(checkout, checkouts.count > 1, &desired, &validation->warnings,
				  err) < 0)
			return -1;
		validation_add(validation, desired);
	}
	return cli->operands.count == 0 ? check_workflows(validation, err) : 0;
}

/* The path is normalised: "./deploy/" is "deploy". */
static char *specs_directory(const char *given)
{
	scoped(strings) parts = { 0 };

	strings_split(&parts, given ? given : CONFIG_DEFAULT_SPECS, "/");
	strings_remove(&parts, ".");
	return parts.count > 0 ? strings_join(&parts, "/") : text_copy(".");
}

/* Gives the limits of the host's file that is named, or else of the default one if it is readable.
 */
static int load_host(const char *path, struct config *config, const struct host_limits **limits,
		     struct error *err)
{
	if (!path && access(CONFIG_DEFAULT_PATH, R_OK) < 0)
		return 0;
	if (config_load(path, config, err) < 0)
		return -1;
	submodules_list_addresses(config, config->repo, &config->limits);
	*limits = &config->limits;
	return 0;
}

static int check_commit(const struct invocation *cli, struct validation *validation,
			struct error *err)
{
	const char *revision = cli_option(cli, "rev");
	owned(char) directory = specs_directory(cli_option(cli, "path"));
	scoped(user_repo) repo = { 0 };
	owned(char) commit = NULL;
	owned(desired) desired = NULL;

	if (cli->operands.count > 0 || (revision && cli_option(cli, "staged")))
		return error_set(err, FAULT_USAGE, "give only one of PATH, --staged and --rev");
	if (user_repo_open(&repo, err) < 0 ||
	    (revision ? user_repo_resolve(&repo, revision, &commit, err) :
			user_repo_staged_commit(&repo, &commit, err)) < 0)
		return -1;

	owned(source_cache) cache = source_cache_new();
	struct source_validation sources = { user_repo_is_partial(&repo) ? CHECK_DIRECTORIES :
									   CHECK_FILES };
	const struct source_query query = { commit, directory, .cache = cache,
					    .validation = &sources };
	scoped(config) host = { 0 };
	scoped(spec_files) files = { 0 };

	if (load_host(cli_option(cli, "config"), &host, &sources.limits, err) < 0 ||
	    source_read_commit(repo.objects, &query, &desired, err) < 0 ||
	    source_read_files(repo.objects, &query, &files, err) < 0)
		return -1;
	list_each (file, &files.by_path) {
		warnings_find(file->value, desired, &validation->warnings);
		dockerfile_check(file->value, &(struct source_place){ repo.objects, commit },
				 desired);
		if (sources.limits)
			front_check(file->value, sources.limits, desired);
	}
	validation_add(validation, desired);
	return 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	scoped(validation) validation = { .stacks = json_array(), .quiet = cli->json };
	bool in_git = cli_option(cli, "staged") || cli_option(cli, "rev");

	if ((in_git ? check_commit : check_files)(cli, &validation, err) < 0)
		return -1;
	problems_sort(&validation.warnings);
	if (cli->json) {
		owned(json) report = json_pack("{sO so so}", "stacks", validation.stacks, "errors",
					       problems_to_json(&validation.problems), "warnings",
					       problems_to_json(&validation.warnings));

		cli_print_json(report);
	} else {
		print_verdict(&validation);
	}
	return validation.problems.count > 0 ? EXIT_FAILURE : 0;
}

CLI_COMMAND(validate) = {
	.position = 30,
	.name = "validate",
	.operands = "[PATH...]",
	.max_operands = SIZE_MAX,
	.reports = true,
	.summary = "check spec files, as the reconciler would read them",
	.description =
		"Checks specs and lists every problem, with its file, line and column.\n"
		"A PATH is a spec file, a workflow, a directory of specs, or the top of a\n"
		"checkout; the default is stacks/ and workflows/ of the checkout that you\n"
		"are in. With --json it prints each valid stack with its defaults filled\n"
		"in. A warning, such as of children without a ceiling, does not change the\n"
		"exit status. With --staged or --rev it also checks what each source holds.\n"
		"It needs no root.",
	.example = "paddock validate\npaddock validate stacks/shop.yaml --json\n"
		   "paddock validate --staged",
	.options =
		(const struct cli_option[]){
			{ "staged", 0, NULL, "check what 'git commit' would commit" },
			{ "rev", 0, "REV", "check a commit" },
			{ "path", 0, "DIR",
			  "with those two: where the specs are (default: stacks)" },
			{ "config", 0, "FILE",
			  "with those two: the host's file, to check its 'repos' and 'front'" },
			{ 0 } },
	.run = run,
};
