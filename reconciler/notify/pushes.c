#include "notify/pushes.h"

#include "base/text.h"
#include "model/release_head.h"

struct push {
	struct release *release;
	char *commit; /* NULL if that release is the main repository's doing */
};

static void push_free(struct push *push)
{
	if (!push)
		return;
	release_free(push->release);
	free(push->commit);
	free(push);
}

/* What the stack had before, as far as its record tells. */
static const struct release *recorded_before(const struct record *record)
{
	if (!record)
		return NULL;
	return record->fallback ? record->fallback : record->release;
}

void pushes_note(struct pushes *pushes, const char *stack, const struct record *record,
		 struct release *wanted)
{
	struct push *push = map_get(&pushes->by_stack, stack);

	if (!wanted || wanted->sources.commits.count == 0) {
		push_free(map_remove(&pushes->by_stack, stack));
		return;
	}
	if (!push) {
		push = xalloc(sizeof(*push));
		map_put(&pushes->by_stack, stack, push);
	}

	const struct release *before = push->release ? push->release : recorded_before(record);
	const struct pair *moved = before ? release_moved_head(before, wanted) : NULL;

	if (moved || !release_equal(before, wanted))
		text_set(&push->commit, moved ? moved->value : NULL);
	release_set(&push->release, wanted);
}

const char *pushes_commit_of(const struct pushes *pushes, const struct release *release)
{
	const struct push *push = map_get(&pushes->by_stack, release->spec->name);

	return push && push->commit && release_equal(push->release, release) ?
		       push->commit :
		       release_head(release);
}

void pushes_release(struct pushes *pushes)
{
	map_release_with(&pushes->by_stack, push_free);
}
