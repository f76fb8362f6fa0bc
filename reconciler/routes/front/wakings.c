#include "routes/front/wakings.h"

#include "base/clock.h"

enum { HOLD_MS = 5000 };

struct waking {
	int lock; /* see supervision/activity.h */
	int64_t until_ms;
};

static void waking_free(struct waking *waking)
{
	if (!waking)
		return;
	activity_end(&waking->lock);
	free(waking);
}

static void end_those_due(void *context)
{
	struct wakings *wakings = context;
	int next_ms = HOLD_MS;

	for (size_t i = wakings->by_stack.count; i-- > 0;) {
		const struct entry *entry = &wakings->by_stack.items[i];
		int left_ms = clock_left_ms(((struct waking *)entry->value)->until_ms);

		if (left_ms == 0)
			waking_free(map_remove(&wakings->by_stack, entry->key));
		else
			next_ms = MIN(next_ms, left_ms);
	}
	if (wakings->by_stack.count > 0)
		alarm_set(&wakings->next_end, next_ms);
}

void wakings_init(struct wakings *wakings, sd_event *events, const struct node *node)
{
	*wakings = (struct wakings){ node };
	alarm_init(&wakings->next_end, events, end_those_due, wakings);
}

void wakings_release(struct wakings *wakings)
{
	map_release_with(&wakings->by_stack, waking_free);
	alarm_release(&wakings->next_end);
}

void wakings_add(struct wakings *wakings, const char *stack)
{
	struct waking *waking = map_get(&wakings->by_stack, stack);

	if (!waking) {
		waking = xalloc(sizeof(*waking));
		waking->lock = node_keep_awake(wakings->node, stack);
		map_put(&wakings->by_stack, stack, waking);
	}
	waking->until_ms = clock_monotonic_ms() + HOLD_MS;
	end_those_due(wakings);
}
