#include "scheduler/disk_monitor.h"

#include "loop/alarm.h"

enum { INTERVAL_MS = 2000, STACKS_PER_TICK = 10 };

struct disk_monitor {
	struct loop *loop;
	const struct node *node;
	const struct map *records, *busy;
	struct alarm due;
	size_t ticks; /* how often the alarm has rung */
	struct pairs faults;
};

/* A busy stack is left out, since its executor may have unmounted the disk on purpose. */
static bool should_be_usable(const struct disk_monitor *monitor, const struct record *record)
{
	return record->state == RECORD_READY && !record->suspended &&
	       !map_get(monitor->busy, record->name);
}

/* Each tick looks at only some of the stacks, so that an idle host with many of them stays idle. */
static bool is_due(const struct disk_monitor *monitor, const struct entry *entry)
{
	const struct map *records = monitor->records;
	size_t groups = (records->count + STACKS_PER_TICK - 1) / STACKS_PER_TICK;

	return (size_t)(entry - records->items) % groups == monitor->ticks % groups ||
	       pairs_get(&monitor->faults, entry->key);
}

static void look(struct disk_monitor *monitor, bool all)
{
	struct pairs faults = { 0 };

	list_each (entry, monitor->records) {
		if (!(all || is_due(monitor, entry)) || !should_be_usable(monitor, entry->value))
			continue;

		owned(char) fault = node_storage_fault(monitor->node, entry->value);

		if (fault)
			pairs_set(&faults, entry->key, fault);
	}
	if (!pairs_equal(&faults, &monitor->faults))
		loop_wake(monitor->loop);
	pairs_release(&monitor->faults);
	monitor->faults = faults;
	alarm_set(&monitor->due, INTERVAL_MS);
}

void disk_monitor_look(struct disk_monitor *monitor)
{
	look(monitor, true);
}

const struct pairs *disk_monitor_faults(const struct disk_monitor *monitor)
{
	return &monitor->faults;
}

void disk_monitor_forget(struct disk_monitor *monitor, const char *stack)
{
	pairs_remove(&monitor->faults, stack);
}

static void on_due(void *context)
{
	struct disk_monitor *monitor = context;

	monitor->ticks++;
	look(monitor, false);
}

struct disk_monitor *disk_monitor_new(struct loop *loop, const struct node *node,
				      const struct map *records, const struct map *busy)
{
	struct disk_monitor *monitor = xalloc(sizeof(*monitor));

	*monitor = (struct disk_monitor){ loop, node, records, busy };
	alarm_init(&monitor->due, loop_events(loop), on_due, monitor);
	alarm_set(&monitor->due, 0);
	return monitor;
}

void disk_monitor_free(struct disk_monitor *monitor)
{
	alarm_release(&monitor->due);
	pairs_release(&monitor->faults);
	free(monitor);
}
