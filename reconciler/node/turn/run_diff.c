#include "node/turn/run_diff.h"

#include "git/diff_text.h"
#include "model/layout.h"
#include "worker/privileges.h"
#include "worker/serve.h"

enum { PATCH_BYTES_MAX = 1 << 20, MEMORY_BYTES = 512 << 20, CPU_S = 10 };

/* A persona wrote the files, so they are not compared as root, nor without bounds. */
static int open_confined(const char *data_dir, struct repo **repo, struct error *err)
{
	owned(char) path = layout_path(data_dir, LAYOUT_REPOSITORY);
	const struct confinement confinement = { .user = USER_RUN_DIFF,
						 .extra_group = GROUP_READERS,
						 .root = path,
						 .memory_bytes = MEMORY_BYTES };
	scoped(error) overrun = { 0 };

	error_set(&overrun, FAULT_INPUT, "the comparison took more than %d s of processor time",
		  CPU_S);
	error_hint(&overrun, "fetch the run's branch, and use 'git diff'");
	worker_bound_cpu(CPU_S, &overrun);
	/* Starting libgit2 may need files of the host. */
	if (repo_start_library(err) < 0 || privileges_drop(&confinement, err) < 0)
		return -1;
	return repo_open_own("/", repo, err);
}

static int require_commit(struct repo *repo, const char *commit, struct error *err)
{
	if (repo_has_object(repo, commit))
		return 0;
	error_set(err, FAULT_MISSING, "this host no longer has the run's commit %.7s", commit);
	return error_hint(err, "the forge may still have it, on the run's branch");
}

int run_diff_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *from = json_get_text(arguments, "from"), *to = json_get_text(arguments, "to");
	scoped(buffer) patch = { 0 };
	owned(repo) repo = NULL;
	bool truncated = false;

	if (open_confined(json_get_text(arguments, "data_dir"), &repo, err) < 0 ||
	    require_commit(repo, from, err) < 0 || require_commit(repo, to, err) < 0 ||
	    diff_text_add(repo, from, to, PATCH_BYTES_MAX, &patch, &truncated, err) < 0)
		return -1;
	*result = json_pack("{ss sb}", "patch", buffer_text(&patch), "truncated", truncated);
	return 0;
}
