#include "plan/room.h"

#include <string.h>

#include "base/text.h"
#include "plan/allowance.h"
#include "plan/removal.h"

/* A preview or a requested stack without a parent counts as a child of the host. */
static const char *parent_name(const struct release *release)
{
	if (release->spec->parent)
		return release->spec->parent;
	return release->terms.origin.kind == ORIGIN_MAIN ? NULL : "";
}

void room_take(struct room *room, const struct release *release)
{
	const char *parent = parent_name(release);

	room->taken++;
	if (!parent)
		return;
	if (!map_get(&room->siblings, parent))
		map_put(&room->siblings, parent, xalloc(sizeof(size_t)));
	++*(size_t *)map_get(&room->siblings, parent);
}

char *room_lack(const struct room *room, const struct situation *situation,
		const struct release *release, size_t max)
{
	const char *parent = parent_name(release);
	const size_t *siblings = parent ? map_get(&room->siblings, parent) : NULL;
	unsigned host_max = situation->limits ? situation->limits->max : 0;

	if (parent && max == 0)
		return text_format("%s allows no children", *parent ? parent : "the host");
	if (siblings && *siblings >= max)
		return text_format("%s has all the children it allows (children.max is %zu)",
				   *parent ? parent : "the host", max);
	if (host_max && room->taken >= host_max)
		return text_format("the host has all the stacks it allows (limits.max is %u)",
				   host_max);
	return NULL;
}

void room_release(struct room *room)
{
	map_release_with(&room->siblings, free);
}

size_t room_max_of(const struct situation *situation, const struct record *record)
{
	const struct children *children = allowance_of(situation, record).children;

	if (children)
		return children->max;
	/* While its parent cannot be read, no child is stopped, and none that waits is let in. */
	return record->suspended ? 0 : ROOM_UNLIMITED;
}

static int rank(const struct record *record)
{
	const struct stack *spec = record->release->spec;

	return stack_is_lasting(spec)						  ? 0 :
	       !spec->parent && record->release->terms.origin.kind == ORIGIN_MAIN ? 1 :
										    2;
}

int room_compare_priority(const void *left, const void *right)
{
	const struct record *a = ((const struct stack_view *)left)->record,
			    *b = ((const struct stack_view *)right)->record;

	if (rank(a) != rank(b))
		return rank(a) - rank(b);
	if (a->queue_position != b->queue_position)
		return a->queue_position < b->queue_position ? -1 : 1;
	/* Positions are equal, and 0, in records that were stored without one. */
	if (a->ttl_began != b->ttl_began)
		return a->ttl_began < b->ttl_began ? -1 : 1;
	return strverscmp(a->name, b->name);
}

void room_find_excess(const struct situation *situation, struct plan *plan, struct pairs *excess)
{
	scoped(stack_views) staying = { 0 };
	scoped(room) room = { 0 };

	list_each (entry, situation->records) {
		struct stack_view view = stack_view_of(situation, plan, entry->key);

		if (situation->overbooked && pairs_get(situation->overbooked, entry->key))
			continue;
		if (removal_spares(&view) && !view.record->suspended)
			*list_add(&staying) = view;
	}
	if (staying.count > 1)
		qsort(staying.items, staying.count, sizeof(*staying.items), room_compare_priority);
	list_each (view, &staying) {
		const struct record *record = view->record;
		owned(char) lack = room_lack(&room, situation, record->release,
					     room_max_of(situation, record));

		if (lack)
			pairs_set(excess, view->name, lack);
		else
			room_take(&room, record->release);
	}
}
