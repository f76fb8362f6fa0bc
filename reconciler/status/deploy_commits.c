#include "status/deploy_commits.h"

#include "base/text.h"
#include "git/commit.h"
#include "spec/stack/sources.h"

enum {
	/* Each of these costs a write to the forge. */
	SKIPPED_MAX = 20,
	SEARCHED_MAX = 100,
};

static const char *commit_in(const struct release *release, const struct source *source,
			     const char *repo)
{
	return text_equal(source->repo, repo) ? release_source_commit(release, source) : NULL;
}

static void add_uses(const struct release *release, const char *repo, struct map *uses)
{
	scoped(sources) sources = { 0 };

	stack_sources(release->spec, &sources);
	list_each (each, &sources) {
		const char *commit = commit_in(release, each->source, repo);

		if (!commit)
			continue;
		if (!map_get(uses, commit))
			map_put(uses, commit, xalloc(sizeof(struct commit_use)));

		struct commit_use *use = map_get(uses, commit);

		strings_add_once(&use->stacks, release->spec->name);
		strings_add_once(&use->refs, each->source->ref);
	}
}

void commit_uses_list(const struct desired *main, const char *repo, struct map *uses)
{
	list_each (entry, &main->releases)
		add_uses(entry->value, repo, uses);
}

static void commit_use_free(struct commit_use *use)
{
	strings_release(&use->stacks);
	strings_release(&use->refs);
	free(use);
}

void commit_uses_release(struct map *uses)
{
	map_release_with(uses, commit_use_free);
}

const char *commit_used_by(const struct release *release, const char *repo)
{
	scoped(sources) sources = { 0 };

	stack_sources(release->spec, &sources);
	list_each (each, &sources)
		if (commit_in(release, each->source, repo))
			return commit_in(release, each->source, repo);
	return NULL;
}

void commits_list_skipped(struct repo *repo, const char *previous, const char *commit,
			  struct strings *skipped)
{
	owned(char) id = text_copy(commit);
	scoped(strings) found = { 0 };
	scoped(error) ignored = { 0 };

	for (int searched = 0; id && searched < SEARCHED_MAX; searched++) {
		scoped(commit) read = { 0 };

		if (commit_read(repo, id, &read, &ignored) < 0)
			return;
		if (text_equal(read.parent, previous)) {
			strings_extend(skipped, &found);
			return;
		}
		text_set(&id, read.parent);
		if (id && found.count < SKIPPED_MAX)
			strings_add(&found, id);
	}
}
