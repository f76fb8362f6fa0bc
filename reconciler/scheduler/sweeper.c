#include "scheduler/sweeper.h"

#include "base/file.h"
#include "base/log.h"
#include "loop/alarm.h"
#include "model/layout.h"

enum { INTERVAL_MS = 10 * 60 * 1000 };

struct sweeper {
	struct loop *loop;
	const char *data_dir;
	const struct node *node;
	const struct map *records, *busy;
	struct alarm due;
	struct strings leftovers, unrecorded_data;
};

int sweeper_find_leftovers(const struct sweeper *sweeper, struct strings *names, struct error *err)
{
	scoped(strings) present = { 0 };

	if (node_list_stacks(sweeper->node, &present, err) < 0)
		return -1;
	list_each (name, &present) {
		const struct record *record = map_get(sweeper->records, *name);

		if (!(record && record_is_live(record)) && !map_get(sweeper->busy, *name))
			strings_add(names, *name);
	}
	return 0;
}

static int find_unrecorded_data(struct sweeper *sweeper, struct error *err)
{
	owned(char) directory = layout_path(sweeper->data_dir, LAYOUT_STACKS);
	scoped(strings) incarnations = { 0 };

	if (directory_list(directory, &incarnations, err) < 0)
		return -1;
	list_each (entry, sweeper->records)
		strings_remove(&incarnations, ((struct record *)entry->value)->incarnation);
	list_each (incarnation, &incarnations)
		strings_addf(&sweeper->unrecorded_data, "%s/%s", directory, *incarnation);
	return 0;
}

int sweeper_look(struct sweeper *sweeper, struct error *err)
{
	strings_release(&sweeper->leftovers);
	strings_release(&sweeper->unrecorded_data);
	alarm_set(&sweeper->due, INTERVAL_MS);
	loop_wake(sweeper->loop);
	if (find_unrecorded_data(sweeper, err) < 0)
		return -1;
	return sweeper_find_leftovers(sweeper, &sweeper->leftovers, err);
}

const struct strings *sweeper_leftovers(const struct sweeper *sweeper)
{
	return &sweeper->leftovers;
}

const struct strings *sweeper_unrecorded_data(const struct sweeper *sweeper)
{
	return &sweeper->unrecorded_data;
}

void sweeper_forget(struct sweeper *sweeper, const char *stack)
{
	strings_remove(&sweeper->leftovers, stack);
}

static void on_due(void *context)
{
	scoped(error) err = { 0 };

	if (sweeper_look(context, &err) < 0)
		log_error(&err);
}

struct sweeper *sweeper_new(struct loop *loop, const char *data_dir, const struct node *node,
			    const struct map *records, const struct map *busy)
{
	struct sweeper *sweeper = xalloc(sizeof(*sweeper));

	*sweeper = (struct sweeper){ loop, data_dir, node, records, busy };
	alarm_init(&sweeper->due, loop_events(loop), on_due, sweeper);
	alarm_set(&sweeper->due, 0);
	return sweeper;
}

void sweeper_free(struct sweeper *sweeper)
{
	alarm_release(&sweeper->due);
	strings_release(&sweeper->leftovers);
	strings_release(&sweeper->unrecorded_data);
	free(sweeper);
}
