#include "node/storage/stored_source.h"

#include "base/text.h"
#include "git/mirrors.h"
#include "model/layout.h"
#include "node/storage/lfs_store.h"
#include "spec/stack/sources.h"

/* A reader has chosen each submodule's repository, and the release has no other. */
static int find_submodule(void *context, const struct submodule *submodule, struct repo **mirror,
			  char **name, struct error *err)
{
	const struct stored_source *stored = context;

	list_each (commit, &stored->release->sources.commits) {
		owned(char) repo = ref_key_repo(commit->key);
		owned(char) key = ref_key(repo, submodule->commit);

		if (!text_equal(key, commit->key))
			continue;
		*name = take(repo);
		return mirror_open(stored->main, *name, mirror, err);
	}
	return error_set(err, FAULT_INPUT, "the release names no repo for commit %.7s",
			 submodule->commit);
}

int stored_source_open(const char *data_dir, const struct release *release,
		       const struct service *service, struct stored_source *stored,
		       struct error *err)
{
	const struct source *source = service_source(release->spec, service);
	owned(char) path = layout_path(data_dir, LAYOUT_REPOSITORY);

	stored->release = release;
	stored->lfs_objects = lfs_store_objects(data_dir);
	stored->source = (struct repo_source){
		.commit = release_source_commit(release, source),
		.directory = source->path,
		.left_out = source->repo ? NULL : release->spec_directory,
		.repo = source->repo,
		.submodules = { find_submodule, stored },
		.lfs_objects = stored->lfs_objects,
	};
	if (repo_open_own(path, &stored->main, err) < 0)
		return -1;
	return mirror_open(stored->main, source->repo, &stored->repo, err);
}

void stored_source_release(struct stored_source *stored)
{
	repo_free(stored->main);
	free(stored->lfs_objects);
}
