#include "node/apply/sleep.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "node/caps/cgroup.h"
#include "node/caps/freezer.h"
#include "node/prepare/ports.h"
#include "node/prepare/sleep_marks.h"
#include "node/sandbox/directory.h"
#include "node/stopping/teardown.h"
#include "node/systemd/journal.h"
#include "node/systemd/unit_name.h"
#include "supervision/activity.h"

static bool is_idle(const struct work *work, const char *traffic)
{
	const struct activity activity = activity_read(traffic);

	return activity.last_used &&
	       clock_now() >= activity_sleeps_at(&activity, work->record->release->spec->sleep_s);
}

/*
 * The second look is the one that counts, as supervision/lock.h explains. The first only spares a
 * busy stack's connections the wait.
 */
static int mark_if_idle(struct work *work, const char *traffic, struct error *err)
{
	if (activity_is_asleep(traffic) || !is_idle(work, traffic))
		return 0;
	failpoint("sleep.found-idle");
	if (sleep_marks_begin(work, err) < 0)
		return -1;
	if (!is_idle(work, traffic))
		sleep_marks_remove(work);
	return 0;
}

static int stop_services(struct work *work, struct error *err)
{
	const struct record *record = work->record;
	scoped(strings) units = { 0 };

	list_each (service, &record->release->spec->services) {
		if (!service_keeps_running(service))
			continue;
		unit_names_of_service(record->name, service, &units);
		journal_note(record->incarnation, service->name, "--- the stack falls asleep");
	}
	if (freezer_thaw(work->host, record->name, err) < 0)
		return -1;
	return teardown_units(work->host, record->name, &units, err);
}

/* The files that the services have read would otherwise still count as the stack's memory. */
static void release_memory(const struct work *work)
{
	const struct record *record = work->record;
	owned(char) slice = unit_name_of_slice(record->name, record->release->spec->parent);
	scoped(cgroup) cgroup = { 0 };

	cgroup_init(&cgroup, work->host, slice);
	cgroup_reclaim(&cgroup);
}

int sleep_if_idle(struct work *work, struct error *err)
{
	owned(char) traffic = sandbox_traffic(work->host, work->record->name);

	if (mark_if_idle(work, traffic, err) < 0)
		return -1;
	if (!activity_is_asleep(traffic)) {
		work->outcome->summary = text_copy("It is in use, and stays awake.");
		return 0;
	}
	sleep_marks_remember(work);
	failpoint("sleep.marked");
	work->progress("falling asleep");
	if (ports_dismiss_forwarders(work, err) < 0 || stop_services(work, err) < 0)
		return -1;
	failpoint("sleep.services-stopped");
	if (!activity_read(traffic).in_use)
		release_memory(work);
	work->outcome->summary = text_format("Fell asleep in %lld ms.", work_elapsed_ms(work));
	return 0;
}
