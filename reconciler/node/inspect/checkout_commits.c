#include "node/inspect/checkout_commits.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "git/bundle.h"
#include "git/remote.h"
#include "model/checkout.h"
#include "node/inspect/lifeline.h"
#include "node/services/capture.h"
#include "source/guarded_paths.h"

enum { TIMEOUT_S = 5 * 60, BUNDLE_MAX = 64 << 20, COMMITS_MAX = 1000 };

/* The script's own exit statuses. */
enum { EXIT_NO_REPOSITORY = 10, EXIT_REBASING, EXIT_REWRITTEN };

/*
 * Prints a line with the number of uncommitted paths, one with the number of changes that Git does
 * not see, and a bundle of what is new since $1.
 */
static const char export_script[] =
	"set -e; cd " CHECKOUT_MOUNT "; head=$(git rev-parse --verify 'HEAD^{commit}') || exit 10\n"
	"[ ! -d .git/rebase-merge ] && [ ! -d .git/rebase-apply ] || exit 11\n"
	"git merge-base --is-ancestor \"$1\" HEAD || exit 12\n"
	"git --no-optional-locks status --porcelain | wc -l\n"
	"(" CHECKOUT_SUMS_COMMAND ") | grep -avxFf " CHECKOUT_SUMS " | wc -l\n"
	"[ \"$head\" = \"$1\" ] || " BUNDLE_CREATE " \"^$1\"";

struct extract {
	const char *data_dir, *main, *quarantine;
	char *mirror;
	struct record *record;
	struct capture capture;
	uint64_t uncommitted, uncommittable;
	char *head;
	unsigned commits;
};

static void extract_release(struct extract *extract)
{
	free(extract->mirror);
	record_free(extract->record);
	capture_release(&extract->capture);
	free(extract->head);
}

/* What git said is the stack's text, and stays out of the error, since that goes on the trail. */
static int check_ending(const struct extract *extract, struct error *err)
{
	const struct task_end *end = &extract->capture.end;

	if (extract->capture.truncated)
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
			  checkout_basis(extract->record->release));
		return error_hint(err,
				  "'git reset --soft basis' and a new commit keep the changes");
	default:
		error_set(err, FAULT_INPUT, "git exited with status %d in the stack", end->status);
		return error_hint(err, "'git -C " CHECKOUT_MOUNT " fsck' there may tell why");
	}
}

/* A made-up store runs git, since a store needs no /src. */
static int run_git(struct extract *extract, struct error *err)
{
	const struct service reader = { .name = "propose", .type = SERVICE_STORE };
	scoped(strings) argv = { 0 };
	const struct task_request request = { extract->record, &reader, .argv = &argv,
					      .timeout_s = TIMEOUT_S };
	owned(host) host = NULL;

	task_add_script(&argv, export_script, "propose");
	strings_add(&argv, checkout_basis(extract->record->release));
	if (host_find(extract->data_dir, &host, err) < 0 ||
	    capture_run(host, &request, -1, BUNDLE_MAX, &extract->capture, err) < 0)
		return -1;
	return check_ending(extract, err);
}

static int refuse_no_commits(const struct extract *extract, struct error *err)
{
	size_t paths = extract->uncommitted;

	if (paths == 0 && extract->uncommittable > 0) {
		error_set(err, FAULT_INPUT, CHECKOUT_MOUNT " has no new commit");
		return error_hint(err, "changes to LFS files or in submodules cannot be committed");
	}
	if (paths == 0)
		return error_set(err, FAULT_INPUT, CHECKOUT_MOUNT " has no new commit");
	error_set(err, FAULT_INPUT,
		  CHECKOUT_MOUNT " has no new commit, only uncommitted changes in %zu path%s",
		  paths, plural(paths));
	return error_hint(err, "run 'git add -A' and 'git commit' in the stack first");
}

/* Reads a line that holds a number, and moves `at` past it. */
static bool read_count(const struct buffer *output, size_t *at, uint64_t *count)
{
	const char *line = buffer_text(output) + *at;
	size_t length = strspn(line, "0123456789");
	owned(char) digits = text_slice(line, length);

	*at += length + 1;
	return line[length] == '\n' && text_to_number(digits, INT_MAX, count);
}

static int check_output(struct extract *extract, struct error *err)
{
	const struct buffer *output = &extract->capture.output;
	const struct bundle_rules rules = { extract->mirror, extract->quarantine,
					    checkout_basis(extract->record->release), COMMITS_MAX };
	size_t at = 0;

	if (!read_count(output, &at, &extract->uncommitted) ||
	    !read_count(output, &at, &extract->uncommittable))
		return error_set(err, FAULT_INPUT, "its commits cannot be read");
	if (at == output->size)
		return refuse_no_commits(extract, err);
	return bundle_check(&rules, output->data + at, output->size - at, &extract->head,
			    &extract->commits, err);
}

/* Runs git on the mirror and the quarantine, and gives the first line that it prints. */
static int ask_git(const struct extract *extract, const char *const *arguments, char **line,
		   struct error *err)
{
	scoped(process) command = { 0 };
	scoped(buffer) output = { 0 };

	remote_mirror_command(extract->mirror, &command);
	bundle_use_quarantine(extract->quarantine, &command);
	strings_add_array(&command.argv, arguments);
	if (process_run(&command, NULL, (int64_t)TIMEOUT_S * 1000, &output, err) < 0)
		return error_wrap(err, "cannot compare its commits with the main branch");
	*line = text_slice(buffer_text(&output), strcspn(buffer_text(&output), "\n"));
	return 0;
}

/* The checkout may have begun on an unreviewed branch, so its own first commit is no measure. */
static int compare_with_main(const struct extract *extract, struct error *err)
{
	const char *const find_base[] = { "merge-base", extract->main, extract->head, NULL };
	owned(char) base = NULL;
	owned(char) changed = NULL;

	if (ask_git(extract, find_base, &base, err) < 0)
		return -1;
	if (text_equal(base, extract->head))
		return error_set(err, FAULT_INPUT,
				 "the main branch has all of its commits already");

	const char *const compare[] = { "diff-tree", "--name-only",  base, extract->head,
					"--",	     CI_DIRECTORIES, NULL };

	if (ask_git(extract, compare, &changed, err) < 0)
		return -1;
	if (!*changed)
		return 0;
	error_set(err, FAULT_INPUT,
		  "its commits change %s, which the forge would run before any review", changed);
	return error_hint(err, "undo that change, and hand it to a person as a patch");
}

static int export_commits(struct extract *extract, struct error *err)
{
	if (run_git(extract, err) < 0)
		return -1;
	/* Once the call has ended, nothing may write to its quarantine. */
	lifeline_rejoin(extract->capture.stop_fd);
	return check_output(extract, err) < 0 ? -1 : compare_with_main(extract, err);
}

int checkout_commits_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	owned_fd lifeline = lifeline_fork(err);
	scoped(extract) extract = { data_dir, json_get_text(arguments, "main"),
				    json_get_text(arguments, "quarantine"),
				    layout_path(data_dir, LAYOUT_REPOSITORY),
				    .capture = { .stop_fd = lifeline } };

	if (lifeline < 0 ||
	    record_from_json(json_object_get(arguments, "record"), &extract.record, err) < 0)
		return -1;
	if (export_commits(&extract, err) < 0)
		return error_wrap(err, "stack '%s' cannot propose", extract.record->name);
	*result = json_pack("{ss sI sI sI}", "head", extract.head, "commits",
			    (json_int_t)extract.commits, "uncommitted",
			    (json_int_t)extract.uncommitted, "uncommittable",
			    (json_int_t)extract.uncommittable);
	return 0;
}
