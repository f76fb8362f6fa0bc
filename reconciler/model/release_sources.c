#include "model/release_sources.h"

#include "base/buffer.h"
#include "base/text.h"

void release_sources_extend(struct release_sources *sources, const struct release_sources *more)
{
	pairs_extend(&sources->ids, &more->ids);
	pairs_extend(&sources->commits, &more->commits);
	if (sources->obstacle)
		return;
	sources->obstacle = text_copy(more->obstacle);
	sources->awaited = text_copy(more->awaited);
}

bool release_sources_equal(const struct release_sources *a, const struct release_sources *b)
{
	return pairs_equal(&a->ids, &b->ids) && pairs_equal(&a->commits, &b->commits) &&
	       text_equal(a->obstacle, b->obstacle);
}

void release_sources_trailers(const struct release_sources *sources, struct pairs *trailers)
{
	scoped(buffer) all = { 0 };

	list_each (commit, &sources->commits)
		buffer_printf(&all, "%s%s=%s", all.size > 0 ? " " : "", commit->key, commit->value);
	if (all.size > 0)
		pairs_set(trailers, TRAILER_COMMITS, all.data);
}

void release_sources_release(struct release_sources *sources)
{
	pairs_release(&sources->ids);
	pairs_release(&sources->commits);
	text_set(&sources->obstacle, NULL);
	text_set(&sources->awaited, NULL);
}
