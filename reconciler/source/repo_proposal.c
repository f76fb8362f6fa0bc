#include "source/repo_proposal.h"

#include "base/text.h"
#include "git/mirrors.h"
#include "model/record.h"
#include "source/preview_retain.h"
#include "source/pull_sources.h"

/* What merging makes of a release. It is only compared, so the head can stand in for the ids. */
static struct release *merged_release(const struct release *release, const struct sources *changed,
				      const char *head)
{
	scoped(release_sources) sources = { 0 };

	release_sources_extend(&sources, &release->sources);
	list_each (use, changed) {
		owned(char) key = source_key(use->source);

		pairs_set(&sources.ids, key, head);
	}
	return release_new(release->spec, &release->terms, &sources, release->revision,
			   release->spec_directory, release->file);
}

/* Sets `merged`, and adds each changed stack that has `children` to the parents. */
static int find_changes(const struct previewer *previewer, struct pull_sources *sources,
			struct map *parents, struct error *err)
{
	const struct proposal_query *query = previewer->query;
	struct desired *merged = previewer->proposal->merged = desired_copy(query->main);

	list_each (entry, &query->main->releases) {
		struct release *release = entry->value;
		scoped(sources) changed = { 0 };

		if (pull_sources_list_changed(sources, release->spec, &changed, err) < 0)
			return -1;
		if (changed.count == 0)
			continue;
		release_free(map_put(&merged->releases, entry->key,
				     merged_release(release, &changed, query->pull->head)));
		if (release->spec->children.allowed)
			map_put(parents, entry->key, release);
	}
	return 0;
}

/* The parent of a running preview is invalid, or has lost a source. Neither withdraws it. */
static bool has_unknown_parent(const struct previewer *previewer)
{
	const struct desired *main = previewer->query->main;

	list_each (entry, &previewer->records) {
		const char *name = ((const struct record *)entry->value)->release->spec->parent;
		const struct release *parent = name ? map_get(&main->releases, name) : NULL;

		if (parent ? parent->sources.obstacle != NULL : main->problems.count > 0)
			return true;
	}
	return false;
}

static int add_previews(const struct previewer *previewer, struct pull_sources *sources,
			const struct map *parents, struct error *err)
{
	struct proposal *proposal = previewer->proposal;

	if (!previewer->query->pull->may_run) {
		if (parents->count > 0)
			previews_note_unapproved(previewer);
		return 0;
	}
	proposal->partial = has_unknown_parent(previewer);
	list_each (entry, parents)
		if (previews_add_of_parent(previewer, entry->value, sources, err) < 0)
			return -1;
	if (proposal->partial)
		preview_retain(previewer);
	return 0;
}

int repo_proposal_read(const struct previewer *previewer, struct error *err)
{
	const struct pull *pull = previewer->query->pull;
	scoped(pull_sources) sources = { .pull = pull };
	scoped(map) parents = { 0 };
	bool conflicts = false;

	if (mirror_open(previewer->repo, pull->repo, &sources.mirror, err) < 0)
		return -1;
	if (!repo_has_object(sources.mirror, pull->head))
		return error_set(err, FAULT_MISSING, "commit %.7s has not been fetched",
				 pull->head);
	if (find_changes(previewer, &sources, &parents, err) < 0)
		return -1;
	/* Only a forge shows the plan, so a branch is spared the merge. */
	if (pull->number && pull_sources_conflict(&sources, &conflicts, err) < 0)
		return -1;
	if (conflicts)
		desired_free(take(previewer->proposal->merged));
	return add_previews(previewer, &sources, &parents, err);
}
