/* paddock plan */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"
#include "git/user_repo.h"
#include "plan/between.h"
#include "plan/explain.h"
#include "source/incumbents.h"
#include "source/source.h"

static int read_revision(struct user_repo *repo, const char *revision, const char *directory,
			 const struct pairs *incumbents, struct desired **out, struct error *err)
{
	owned(char) commit = NULL;

	if (user_repo_resolve(repo, revision, &commit, err) < 0)
		return -1;

	const struct source_query query = { commit, directory, incumbents };
	owned(char) whole = text_copy(user_repo_whole_id(repo, commit));

	if (source_read_commit(repo->objects, &query, out, err) < 0)
		return -1;
	/* Commits are read by ids of SHA-1's length, but the plan shows them in full. */
	text_set(&(*out)->revision, whole);
	list_each (entry, &(*out)->releases)
		text_set(&((struct release *)entry->value)->revision, whole);
	return 0;
}

static int plan_in_checkout(const struct invocation *cli, json_t **out, struct error *err)
{
	const char *directory = cli_option(cli, "path");
	const char *to = cli_operand(cli, 0) ? cli_operand(cli, 0) : "HEAD";
	scoped(user_repo) repo = { 0 };
	owned(desired) before = NULL;
	owned(desired) after = NULL;
	scoped(pairs) incumbents = { 0 };

	if (!directory)
		directory = CONFIG_DEFAULT_SPECS;
	if (user_repo_open(&repo, err) < 0 ||
	    read_revision(&repo, cli_option(cli, "from"), directory, NULL, &before, err) < 0)
		return -1;
	incumbents_add_all(&incumbents, &before->releases);
	if (read_revision(&repo, to, directory, &incumbents, &after, err) < 0)
		return -1;
	*out = plan_between(before, after, CONFIG_DEFAULT_KEEP_REMOVED_S);
	return 0;
}

static int plan_on_host(const struct invocation *cli, json_t **out, struct error *err)
{
	owned(json) request = json_pack("{so}", "revision", json_text(cli_operand(cli, 0)));

	if (cli_option(cli, "path"))
		return error_set(err, FAULT_USAGE, "--path goes with --from");
	return client_call(cli, "POST", "/v1/plan", request, out, err);
}

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) plan = NULL;
	scoped(buffer) text = { 0 };

	if ((cli_option(cli, "from") ? plan_in_checkout : plan_on_host)(cli, &plan, err) < 0)
		return -1;
	if (cli->json) {
		cli_print_json(plan);
	} else {
		plan_render(plan, &text);
		fputs(buffer_text(&text), stdout);
		show_errors(plan);
	}
	return json_array_size(json_object_get(plan, "errors")) > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

CLI_COMMAND(plan) = {
	.position = 40,
	.name = "plan",
	.operands = "[REV]",
	.max_operands = 1,
	.reports = true,
	.summary = "show what a commit would change, and change nothing",
	.description =
		"Shows what the reconciler would do if its branch were at REV, a branch or commit\n"
		"of the remote (default: the branch that it follows). For a source in\n"
		"another repository, it lists the commits that the change brings or drops.\n\n"
		"With --from it compares two commits of the checkout that you are in (REV\n"
		"defaults to HEAD), and needs neither root nor a reconciler.",
	.example = "paddock plan --from origin/main",
	.options =
		(const struct cli_option[]){
			{ "from", 0, "REV", "take this commit for what runs" },
			{ "path", 0, "DIR", "with --from: where the specs are (default: stacks)" },
			{ 0 } },
	.run = run,
};
