#include "node/backup/host_files.h"

#include "audit/branch.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "git/remote.h"
#include "git/repo.h"
#include "model/layout.h"
#include "node/backup/repository.h"
#include "transcript/transcript.h"

#define BUNDLE LAYOUT_BACKUP "/records.bundle"

enum { GIT_TIMEOUT_MS = 60 * 60 * 1000 };

/* In the order of their restoring. The keys are last, and show that it is complete. */
static const char *const entries[] = { LAYOUT_REQUEST_ENV, LAYOUT_REQUEST_SECRETS, LAYOUT_RUNS,
				       LAYOUT_SETTINGS, LAYOUT_KEYS };

static int write_bundle(const char *data_dir, const char *bundle, struct error *err)
{
	owned(char) mirror = layout_path(data_dir, LAYOUT_REPOSITORY);
	owned(char) directory = path_parent(bundle);
	owned(char) stale_lock = text_format("%s.lock", bundle);
	scoped(process) git = { 0 };

	remote_mirror_command(mirror, &git);
	strings_add_many(&git.argv, "bundle", "create", "--quiet", bundle, "--glob=" TRAIL_REFS "*",
			 "--glob=" TRAIL_PINS "*");
	if (directory_make(directory, 0700, err) < 0 || file_remove(stale_lock, err) < 0 ||
	    process_run(&git, NULL, GIT_TIMEOUT_MS, NULL, err) < 0)
		return error_wrap(err, "cannot copy the audit trail");
	return 0;
}

int host_files_send(const struct backup_work *work, char **summary, struct error *err)
{
	owned(char) bundle = layout_path(work->data_dir, BUNDLE);
	scoped(strings) names = { 0 };
	scoped(error) ignored = { 0 };

	if (write_bundle(work->data_dir, bundle, err) < 0)
		return -1;
	strings_add(&names, BUNDLE);
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		owned(char) path = layout_path(work->data_dir, entries[i]);

		if (file_exists(path))
			strings_add(&names, entries[i]);
	}

	int result = repository_send(work, work->data_dir, &names, summary, err);

	file_remove(bundle, &ignored);
	return result;
}

static int read_bundle(const char *data_dir, const char *bundle, struct error *err)
{
	owned(char) mirror = layout_path(data_dir, LAYOUT_REPOSITORY);
	owned(repo) repo = NULL;
	scoped(process) git = { 0 };

	remote_mirror_command(mirror, &git);
	strings_add_many(&git.argv, "fetch", "--quiet", bundle, "+refs/*:refs/*");
	if (repo_claim(mirror, &repo, err) < 0 ||
	    process_run(&git, NULL, GIT_TIMEOUT_MS, NULL, err) < 0)
		return error_wrap(err, "cannot restore the audit trail");
	return 0;
}

int host_files_restore(const struct backup_work *work, const json_t *backup, struct error *err)
{
	owned(char) fetched = layout_path(work->data_dir, LAYOUT_BACKUP "/fetched");
	owned(char) bundle = layout_path(fetched, BUNDLE);
	owned(char) sessions = layout_path(fetched, LAYOUT_SESSIONS);
	owned(char) shares = layout_path(fetched, LAYOUT_SHARES);
	owned(char) marker = layout_path(work->data_dir, TRANSCRIPTS_NOT_RESTORED);

	if (tree_remove(fetched, err) < 0 || repository_fetch(work, backup, fetched, err) < 0 ||
	    read_bundle(work->data_dir, bundle, err) < 0 ||
	    file_replace_text(marker, "", (struct file_options){ .durable = true }, err) < 0)
		return -1;
	/* A session or a share may have been ended since the backup, and a link used. */
	if (file_remove(sessions, err) < 0 || file_remove(shares, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		owned(char) from = layout_path(fetched, entries[i]);
		owned(char) to = layout_path(work->data_dir, entries[i]);

		/* An earlier attempt may have come this far. */
		if (file_exists(from) && (tree_remove(to, err) < 0 || file_move(from, to, err) < 0))
			return -1;
	}
	return tree_remove(fetched, err);
}
