#include "plan/between.h"

#include "base/text.h"
#include "plan/explain.h"
#include "plan/planner.h"
#include "plan/room.h"

static struct record *record_as_if_ready(struct release *release)
{
	struct record *record = xalloc(sizeof(*record));

	record->name = text_copy(release->spec->name);
	record->state = RECORD_READY;
	record->release = release_ref(release);
	record->was_lasting = stack_is_lasting(release->spec);
	return record;
}

json_t *plan_between(const struct desired *before, const struct desired *after,
		     int64_t keep_removed_s)
{
	struct map records = { 0 };
	scoped(pairs) overbooked = { 0 };
	const struct situation situation = { .desired = after,
					     .overbooked = &overbooked,
					     .records = &records,
					     .keep_removed_s = keep_removed_s };
	scoped(plan) plan = { 0 };

	list_each (entry, &before->releases)
		map_put(&records, entry->key, record_as_if_ready(entry->value));
	/* What had no room before is not stopped by this change. */
	room_find_excess(&(struct situation){ .desired = before, .records = &records }, &plan,
			 &overbooked);
	plan_make(&situation, &plan);

	json_t *explained = plan_explain(&situation, &plan);

	map_release_with(&records, record_free);
	return explained;
}
