#include "node/prepare/stack_checkout.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/checkout.h"
#include "node/filesystem/space.h"
#include "node/storage/builds.h"
#include "node/storage/checkout_files.h"
#include "node/storage/inventory.h"

#define LABEL "checkout"

enum { TIMEOUT_S = 10 * 60, NEARLY_FULL_PERCENT = 90 };

/*
 * Git looks for its repository above the working directory, and /src is a mount with nothing above
 * it. So this runs git from the same directory below /repo.
 */
static const char git_wrapper[] =
	"#!/bin/sh\n"
	"if [ \"$1\" = -C ] && [ -d \"$2\" ]; then cd -- \"$2\" || exit; shift 2; fi\n"
	"here=$(pwd -P)\n"
	"case $here/ in /src/*) cd \"$PADDOCK_SOURCE${here#/src}\" || exit;; esac\n"
	"exec /usr/bin/git \"$@\"\n";

/*
 * Runs in the staged directory, which has the sources already. $1 is the commit, $2 and $3 are the
 * committer's name and address, and $4 is the wrapper.
 *
 * A source has an LFS file where Git has its pointer. Git is told to skip those, since it would
 * take them for changes and commit their contents.
 */
static const char clone_script[] =
	"set -e; [ -s .git/shallow ] || rm .git/shallow\n"
	"git init -q -b work; git index-pack --threads=1 " CHECKOUT_PACK " >/dev/null\n"
	"git reset -q \"$1\"; git tag basis\n"
	"git ls-files -dz | git checkout-index -uz --stdin\n"
	"git ls-files -mz | xargs -0r git --literal-pathspecs grep --cached -lz "
	"'^version https://git-lfs.github.com/spec/' -- |\n"
	"git update-index -z --skip-worktree --stdin\n"
	"(" CHECKOUT_SUMS_COMMAND ") >" CHECKOUT_SUMS "\n"
	"git config user.name \"$2\"; git config user.email \"$3\"\n"
	"mkdir " CHECKOUT_PROGRAMS "; cd " CHECKOUT_PROGRAMS "\n"
	"printf %s \"$4\" >git; chmod +x git";

/* A made-up service runs git, with the staged directory as its /src. */
static int run_git(struct work *work, const char *staged, struct error *err)
{
	const struct record *record = work->record;
	const struct service cloner = { .name = LABEL, .source = { "." } };
	scoped(strings) argv = { 0 };
	const struct task_request request = { record,	      &cloner,
					      .argv = &argv,  .source = staged,
					      .label = LABEL, .timeout_s = TIMEOUT_S };
	owned(char) address = text_format("%s@paddock.invalid", record->name);
	owned(task) task = NULL;
	struct task_end end;

	task_add_script(&argv, clone_script, LABEL);
	strings_add_many(&argv, checkout_basis(record->release),
			 record->release->terms.origin.actor, address, git_wrapper);
	if (holder_await(work->host, record->name, HOLDER_STACK, err) < 0 ||
	    task_start(work->host, &request, &task, err) < 0 || task_wait(task, &end, err) < 0)
		return -1;
	if (end.status == 0 && !end.timed_out)
		return 0;

	owned(char) how = work_describe_end(&end, TIMEOUT_S);

	return work_blame(work, LABEL, err, "git %s", how);
}

/* In the pool the cap is a quota, which the free space does not show, and a part of it is held
 * back. */
static bool disk_is_full(const struct work *work, const char *staged)
{
	scoped(disk) disk = work_disk(work);

	return space_is_exhausted(staged) ||
	       (disk.cap && disk.storage->used(&disk) > disk.cap / 100 * NEARLY_FULL_PERCENT);
}

static int make_checkout(struct work *work, struct error *err)
{
	const char *data_dir = work->order->data_dir;
	owned(char) staged = checkout_files_staged_path(data_dir, work->record);
	scoped(error) ignored = { 0 };

	work->progress("making the checkout");
	if (checkout_files_stage(data_dir, work->record, err) == 0 &&
	    run_git(work, staged, err) == 0) {
		failpoint("checkout.staged");
		return checkout_files_place(data_dir, work->record, err);
	}
	if (disk_is_full(work, staged)) {
		err->kind = FAULT_INPUT;
		error_wrap(err,
			   "'capacity.disk' has too little room for the files and their history");
	}
	tree_remove(staged, &ignored);
	return -1;
}

int stack_checkout_provide(struct work *work, struct error *err)
{
	const char *data_dir = work->order->data_dir;
	const struct record *record = work->record;

	if (!record->release->terms.checkout)
		return 0;

	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) path = layout_stack_path(data_dir, record->incarnation, STACK_CHECKOUT);

	if (!file_exists(path) && !builds_have_all(data_dir, record))
		return 0;
	if (!file_exists(path) && make_checkout(work, err) < 0)
		return error_wrap(err, "cannot make the checkout");
	/* It may hold the only copy of some commits, so from now on its absence is a loss. */
	return inventory_add(home, STACK_CHECKOUT, err);
}
