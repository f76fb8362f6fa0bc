#include "helpers/launcher/unit.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "supervision/activity.h"
#include "supervision/traffic.h"

bool unit_is_supervised(const struct unit *unit)
{
	return unit->settings.sandbox != NULL;
}

static int open_in_sandbox(const struct unit *unit, const char *name, int flags)
{
	owned(char) path = text_format("%s/%s", unit->settings.sandbox, name);

	return open(path, flags | O_CLOEXEC, 0600);
}

static int begin_instance(struct unit *unit, struct error *err)
{
	const char *path = unit->settings.instance_file;

	unit->instance_file = open(path, O_RDWR | O_CLOEXEC);
	if (!instance_file_read(unit->instance_file, &unit->state))
		return error_set(err, FAULT_TRANSIENT, "cannot read '%s'", path);
	if (unit->settings.exit_marker) {
		unit->exit_marker = open(unit->settings.exit_marker, O_RDWR | O_APPEND | O_CLOEXEC);
		if (unit->exit_marker < 0)
			return error_errno(err, "cannot open '%s'", unit->settings.exit_marker);
	}
	unit->state.start++;
	unit->state.passed = unit->state.stopping = false;
	unit_save(unit);
	return 0;
}

/* A run keeps its stack awake. A job is part of an action, which has woken the stack itself. */
static void begin_run(struct unit *unit)
{
	owned(char) traffic = text_format("%s/" TRAFFIC_DIRECTORY, unit->settings.sandbox);

	unit->activity = activity_begin(traffic);
	if (!unit->settings.cron_file)
		return;
	unit->cron_file = cron_file_begin(unit->settings.cron_file);
	activity_await_waking(traffic, unit->settings.timeout_s * 1000);
}

int unit_begin(struct unit *unit, struct error *err)
{
	unit->started_ms = clock_monotonic_ms();
	unit->notices = open_in_sandbox(unit, SUPERVISION_NOTICES, O_WRONLY | O_CREAT | O_APPEND);
	unit->grace = open_in_sandbox(unit, SUPERVISION_GRACE, O_RDONLY);
	if (unit->settings.instance_file)
		return begin_instance(unit, err);
	begin_run(unit);
	return 0;
}

void unit_save(const struct unit *unit)
{
	if (unit->instance_file >= 0)
		instance_file_write(unit->instance_file, &unit->state);
}

bool unit_must_hurry(const struct unit *unit)
{
	struct stat status;

	return fstat(unit->grace, &status) < 0 || status.st_nlink == 0;
}

void unit_add_notice(const struct unit *unit, const char *text)
{
	dprintf(unit->notices, "%s %s\n", unit->settings.subject, text);
}

void unit_release(struct unit *unit)
{
	fd_close(&unit->instance_file);
	fd_close(&unit->exit_marker);
	fd_close(&unit->cron_file);
	fd_close(&unit->activity);
	fd_close(&unit->notices);
	fd_close(&unit->grace);
	supervision_release(&unit->settings);
}
