#include "source/pull_sources.h"

#include "base/text.h"
#include "git/ancestry.h"
#include "git/merge.h"

static void comparison_free(struct ref_comparison *comparison)
{
	free(comparison->tip);
	free(comparison->merge_base);
	free(comparison);
}

void pull_sources_release(struct pull_sources *sources)
{
	map_release_with(&sources->comparisons, comparison_free);
}

/*
 * The tip is the mirror's, which is never older than the head. The commit that the stacks run may
 * be, and what was merged in between would then pass for the pull request's own change.
 */
static int compare(struct pull_sources *sources, const char *ref, const struct ref_comparison **out,
		   struct error *err)
{
	*out = map_get(&sources->comparisons, ref);
	if (*out)
		return 0;

	owned(char) branch = text_format("refs/heads/%s", ref);
	struct ref_comparison *made = xalloc(sizeof(*made));

	map_put(&sources->comparisons, ref, made);
	*out = made;
	if (repo_get_ref(sources->mirror, branch, &made->tip, err) < 0)
		return -1;
	if (!made->tip)
		return 0;
	return repo_merge_base(sources->mirror, made->tip, sources->pull->head, &made->merge_base,
			       err);
}

static int is_changed(struct pull_sources *sources, const struct source *source, bool *answer,
		      struct error *err)
{
	const struct pull *pull = sources->pull;
	const struct ref_comparison *comparison = NULL;
	scoped(pairs) directories = { 0 };

	*answer = false;
	if (!text_equal(source->repo, pull->repo) ||
	    (pull->base && !text_equal(source->ref, pull->base)))
		return 0;
	if (compare(sources, source->ref, &comparison, err) < 0)
		return -1;
	if (!comparison->merge_base)
		return 0;
	pairs_set(&directories, source->path, "");
	return repo_differs_in(sources->mirror, comparison->merge_base, pull->head, &directories,
			       answer, err);
}

int pull_sources_list_changed(struct pull_sources *sources, const struct stack *stack,
			      struct sources *changed, struct error *err)
{
	scoped(sources) all = { 0 };

	stack_sources(stack, &all);
	list_each (use, &all) {
		bool differs = false;

		if (is_changed(sources, use->source, &differs, err) < 0)
			return -1;
		if (differs)
			*list_add(changed) = *use;
	}
	return 0;
}

int pull_sources_conflict(const struct pull_sources *sources, bool *answer, struct error *err)
{
	*answer = false;
	list_each (entry, &sources->comparisons) {
		const struct ref_comparison *comparison = entry->value;
		scoped(merge) merge = { 0 };

		if (!comparison->merge_base || text_equal(comparison->merge_base, comparison->tip))
			continue;
		if (repo_merge(sources->mirror, comparison->tip, sources->pull->head, &merge, err) <
		    0)
			return -1;
		*answer = *answer || !merge.commit;
	}
	return 0;
}
