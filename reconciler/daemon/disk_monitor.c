#include "daemon/disk_monitor.h"

#include "daemon/queue.h"
#include "runtime/sandbox.h"
#include "storage/fault.h"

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
	       !queue_operation(daemon->queue, record->name);
}

/* The stacks take turns, so that an idle host with many of them stays idle. */
static bool is_due(const struct disk_monitor *monitor, const struct entry *entry)
{
	const struct map *records = &monitor->daemon->ledger->records;
	size_t turns = (records->count + STACKS_PER_TURN - 1) / STACKS_PER_TURN;

	return (size_t)(entry - records->items) % turns == monitor->turn % turns ||
	       pairs_get(&monitor->daemon->storage_faults, entry->key);
}

static void find_faults(const struct disk_monitor *monitor, bool all, struct pairs *faults)
{
	const struct daemon *daemon = monitor->daemon;
	owned(char) data_dir = host_path(daemon->host, daemon->data_dir);

	list_each (entry, &daemon->ledger->records) {
		const struct record *record = entry->value;

		if (!(all || is_due(monitor, entry)) || !should_be_usable(daemon, record))
			continue;

		owned(char) fault = storage_fault(data_dir, record);

		/* After a boot nothing is mounted, until the stack has been brought back. */
		if (fault && sandbox_is_prepared(daemon->host, record))
			pairs_set(faults, entry->key, fault);
	}
}

static void look(struct disk_monitor *monitor, bool all)
{
	struct daemon *daemon = monitor->daemon;
	struct pairs faults = { 0 };

	if (daemon->host)
		find_faults(monitor, all, &faults);
	if (!pairs_equal(&faults, &daemon->storage_faults))
		daemon_wake(daemon);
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
	alarm_init(&monitor->due, daemon->loop, on_due, monitor);
	alarm_set(&monitor->due, 0);
	return monitor;
}

void disk_monitor_free(struct disk_monitor *monitor)
{
	alarm_release(&monitor->due);
	free(monitor);
}
