#include "node/inspect/checkout_commits.h"
#include "git/remote.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "git/bundle.h"
#include "git/merge.h"
#include "model/checkout.h"
#include "node/inspect/lifeline.h"
#include "node/services/capture.h"

enum { TIMEOUT_S = 5 * 60, BUNDLE_MAX = 64 << 20, COMMITS_MAX = 1000 };

/* The script's own exit statuses. */
enum { EXIT_NO_REPOSITORY = 10, EXIT_REBASING, EXIT_REWRITTEN };

/* Prints a line with the number of uncommitted paths, and a bundle of what is new since $1. */
static const char export_script[] =
	"set -e; cd " CHECKOUT_MOUNT "; head=$(git rev-parse --verify 'HEAD^{commit}') || exit 10\n"
	"[ ! -d .git/rebase-merge ] && [ ! -d .git/rebase-apply ] || exit 11\n"
	"git merge-base --is-ancestor \"$1\" HEAD || exit 12\n"
	"git --no-optional-locks status --porcelain | wc -l\n"
	"[ \"$head\" = \"$1\" ] || git bundle create -q - HEAD \"^$1\"";

/* A forge runs what these hold as soon as it is pushed, with the repository's secrets. */
static const char *const ci_directories[] = { ".github/workflows", ".gitea/workflows",
					      ".forgejo/workflows" };

struct export
{
	const char *data_dir, *main;
	struct record *record;
	struct capture capture;
	uint64_t uncommitted;
	char *head;
	unsigned commits;
};

static void export_release(struct export *export)
{
	record_free(export->record);
	capture_release(&export->capture);
	free(export->head);
}

/* What git said is the stack's text, and stays out of the error, since that goes on the trail. */
static int check_ending(const struct export *export, struct error *err)
{
	const struct task_end *end = &export->capture.end;

	if (export->capture.truncated)
		return error_set(err, FAULT_INPUT, "its commits take more than %d MiB",
				 BUNDLE_MAX >> 20);
	if (end->timed_out || end->cause)
		return error_set(err, FAULT_TRANSIENT, "git failed in the stack: %s",
				 end->cause ? end->cause : "it ran out of time");
	switch (end->status) {
	case 0:
		return 0;
	case EXIT_NO_REPOSITORY:
		return error_set(err, FAULT_INPUT, CHECKOUT_MOUNT " is no longer a Git repository");
	case EXIT_REBASING:
		error_set(err, FAULT_INPUT, "a rebase is under way in " CHECKOUT_MOUNT);
		return error_hint(err, "finish it, or run 'git rebase --abort'");
	case EXIT_REWRITTEN:
		error_set(err, FAULT_INPUT,
			  "its HEAD does not descend from %.7s, where the checkout began",
			  checkout_basis(export->record->release));
		return error_hint(err,
				  "'git reset --soft basis' and a new commit keep the changes");
	default:
		error_set(err, FAULT_INPUT, "git exited with status %d in the stack", end->status);
		return error_hint(err, "'git -C " CHECKOUT_MOUNT " fsck' there may tell why");
	}
}

/* A made-up store runs git, since a store needs no /src. */
static int run_git(struct export *export, struct error *err)
{
	const struct service reader = { .name = "propose", .type = SERVICE_STORE };
	scoped(strings) argv = { 0 };
	const struct task_request request = { export->record, &reader, .argv = &argv,
					      .timeout_s = TIMEOUT_S };
	owned(host) host = NULL;

	strings_add_many(&argv, "/usr/bin/env", "-i", "PATH=/usr/bin:/bin", "sh", "-c",
			 export_script, "propose", checkout_basis(export->record->release));
	if (host_find(export->data_dir, &host, err) < 0 ||
	    capture_run(host, &request, -1, BUNDLE_MAX, &export->capture, err) < 0)
		return -1;
	return check_ending(export, err);
}

static int refuse_no_commits(const struct export *export, struct error *err)
{
	size_t paths = export->uncommitted;

	if (paths == 0)
		return error_set(err, FAULT_INPUT, CHECKOUT_MOUNT " has no new commit");
	error_set(err, FAULT_INPUT,
		  CHECKOUT_MOUNT " has no new commit, only uncommitted changes in %zu path%s",
		  paths, plural(paths));
	return error_hint(err, "run 'git add -A' and 'git commit' in the stack first");
}

static int admit_output(struct export *export, const char *mirror, struct error *err)
{
	const struct buffer *output = &export->capture.output;
	size_t line = strcspn(buffer_text(output), "\n");
	owned(char) count = text_slice(buffer_text(output), line);
	owned(char) quarantine = layout_stack_path(export->data_dir, export->record->incarnation,
						   "quarantine");
	const struct bundle_rules rules = { mirror, quarantine,
					    checkout_basis(export->record->release), COMMITS_MAX,
					    .one_history = true };

	if (line == output->size || !text_to_number(count, INT_MAX, &export->uncommitted))
		return error_set(err, FAULT_INPUT, "its commits cannot be read");
	if (line + 1 == output->size)
		return refuse_no_commits(export, err);
	return bundle_admit(&rules, output->data + line + 1, output->size - line - 1, &export->head,
			    &export->commits, err);
}

static int check_ci_files(struct repo *repo, const char *before, const char *head,
			  struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(ci_directories); i++) {
		scoped(pairs) one = { 0 };
		bool differs = false;

		pairs_set(&one, ci_directories[i], ci_directories[i]);
		if (repo_differs_in(repo, before, head, &one, &differs, err) < 0)
			return -1;
		if (!differs)
			continue;
		error_set(err, FAULT_INPUT,
			  "its commits change %s, which the forge would run before any review",
			  ci_directories[i]);
		return error_hint(err, "undo that change, and hand it to a person as a patch");
	}
	return 0;
}

/* Stock git finds it, since libgit2 cannot walk a shallow history. */
static int find_merge_base(const struct export *export, const char *mirror, char **base,
			   struct error *err)
{
	scoped(process) command = { 0 };
	scoped(buffer) output = { 0 };

	remote_mirror_command(mirror, &command);
	strings_add_many(&command.argv, "merge-base", export->main, export->head);
	if (process_run(&command, NULL, (int64_t)TIMEOUT_S * 1000, &output, err) < 0)
		return error_wrap(err, "cannot find a commit that it shares with the main branch");
	*base = buffer_take(&output);
	text_trim_end(*base);
	return 0;
}

/* The checkout may have begun on an unreviewed branch, so the head is compared with the main one.
 */
static int compare_with_main(const struct export *export, const char *mirror, struct error *err)
{
	owned(repo) repo = NULL;
	owned(char) base = NULL;

	if (find_merge_base(export, mirror, &base, err) < 0 ||
	    repo_open_own(mirror, &repo, err) < 0)
		return -1;
	if (text_equal(base, export->head))
		return error_set(err, FAULT_INPUT,
				 "the main branch has all of its commits already");
	return check_ci_files(repo, base, export->head, err);
}

int checkout_commits_handle(const json_t *arguments, json_t **result, struct error *err)
{
	owned_fd lifeline = lifeline_fork(err);
	scoped(export) export = { json_get_text(arguments, "data_dir"),
				  json_get_text(arguments, "main"),
				  .capture = { .stop_fd = lifeline } };
	owned(char) mirror = layout_path(export.data_dir, LAYOUT_REPOSITORY);

	if (lifeline < 0 ||
	    record_from_json(json_object_get(arguments, "record"), &export.record, err) < 0)
		return -1;
	if (run_git(&export, err) < 0 || admit_output(&export, mirror, err) < 0 ||
	    compare_with_main(&export, mirror, err) < 0)
		return error_wrap(err, "stack '%s' cannot propose", export.record->name);
	*result = json_pack("{ss sI sI}", "head", export.head, "commits",
			    (json_int_t) export.commits, "uncommitted",
			    (json_int_t) export.uncommitted);
	return 0;
}
