#include "daemon/disk_monitor.h"

#include "daemon/queue.h"
#include "runtime/sandbox.h"
#include "storage/fault.h"

enum { INTERVAL_MS = 2000 };

struct disk_monitor {
	struct daemon *daemon;
	struct alarm due;
};

/* An executor may have unmounted the disk on purpose. */
static bool should_be_usable(const struct daemon *daemon, const struct record *record)
{
	return record->phase == PHASE_READY && !record->suspended &&
	       !queue_operation(daemon->queue, record->name);
}

static void find_faults(const struct daemon *daemon, struct pairs *faults)
{
	owned(char) data_dir = host_path(daemon->host, daemon->data_dir);

	list_each (entry, &daemon->ledger->records) {
		const struct record *record = entry->value;
		owned(char) fault = should_be_usable(daemon, record) ?
					    storage_fault(data_dir, record) :
					    NULL;

		/* After a boot nothing is mounted, until the stack has been brought back. */
		if (fault && sandbox_is_prepared(daemon->host, record))
			pairs_set(faults, entry->key, fault);
	}
}

void disk_monitor_look(struct disk_monitor *monitor)
{
	struct daemon *daemon = monitor->daemon;
	struct pairs faults = { 0 };

	if (daemon->host)
		find_faults(daemon, &faults);
	if (!pairs_equal(&faults, &daemon->storage_faults))
		daemon_wake(daemon);
	pairs_release(&daemon->storage_faults);
	daemon->storage_faults = faults;
	alarm_set(&monitor->due, INTERVAL_MS);
}

static void on_due(void *context)
{
	disk_monitor_look(context);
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
