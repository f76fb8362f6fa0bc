#include "scheduler/disk_monitor.h"

#include "scheduler/scheduler.h"

enum { INTERVAL_MS = 2000, STACKS_PER_TURN = 10 };

struct disk_monitor {
	struct daemon *daemon;
	struct alarm due;
	size_t turn; /* how often the alarm has rung */
};

/* An executor may have unmounted the disk on purpose. */
static bool should_be_usable(const struct daemon *daemon, const struct record *record)
{
	return record->phase == PHASE_READY && !record->suspended &&
	       !scheduler_operation(daemon->scheduler, record->name);
}

/* The stacks take turns, so that an idle host with many of them stays idle. */
static bool is_due(const struct disk_monitor *monitor, const struct entry *entry)
{
	const struct map *records = ledger_records(monitor->daemon->ledger);
	size_t turns = (records->count + STACKS_PER_TURN - 1) / STACKS_PER_TURN;

	return (size_t)(entry - records->items) % turns == monitor->turn % turns ||
	       pairs_get(&monitor->daemon->storage_faults, entry->key);
}

static void find_faults(const struct disk_monitor *monitor, bool all, struct pairs *faults)
{
	const struct daemon *daemon = monitor->daemon;

	list_each (entry, ledger_records(daemon->ledger)) {
		const struct record *record = entry->value;

		if (!(all || is_due(monitor, entry)) || !should_be_usable(daemon, record))
			continue;

		owned(char) fault = node_storage_fault(daemon->node, record);

		if (fault)
			pairs_set(faults, entry->key, fault);
	}
}

static void look(struct disk_monitor *monitor, bool all)
{
	struct daemon *daemon = monitor->daemon;
	struct pairs faults = { 0 };

	find_faults(monitor, all, &faults);
	if (!pairs_equal(&faults, &daemon->storage_faults))
		loop_wake(daemon->loop);
	pairs_release(&daemon->storage_faults);
	daemon->storage_faults = faults;
	alarm_set(&monitor->due, INTERVAL_MS);
}

void disk_monitor_look(struct disk_monitor *monitor)
{
	look(monitor, true);
}

static void on_due(void *context)
{
	struct disk_monitor *monitor = context;

	monitor->turn++;
	look(monitor, false);
}

struct disk_monitor *disk_monitor_new(struct daemon *daemon)
{
	struct disk_monitor *monitor = xalloc(sizeof(*monitor));

	monitor->daemon = daemon;
	alarm_init(&monitor->due, loop_events(daemon->loop), on_due, monitor);
	alarm_set(&monitor->due, 0);
	return monitor;
}

void disk_monitor_free(struct disk_monitor *monitor)
{
	alarm_release(&monitor->due);
	free(monitor);
}
