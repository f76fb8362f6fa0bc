#include "node/machine/host_stop.h"

#include <signal.h>
#include <sys/mount.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/caps/cgroup_kill.h"
#include "node/stopping/stop_order.h"
#include "node/systemd/manager.h"
#include "node/systemd/mount_table.h"

/* The sandboxes, and the link to the ingress sockets. */
#define STACKS_RUN_DIRECTORY "/run/paddock"

enum { GRACE_MS = 30000, KILL_MS = 10000, PAUSE_MS = 10 };

static const char *const stack_units[] = { "paddock[-_]*", "paddock.slice" };
static const char *const journal_units[] = { "systemd-journald.socket",
					     "systemd-journald.service" };

/* Adds the units that match either pattern and are active or have a job. */
static int list_busy(struct host *host, const char *const patterns[2], struct strings *busy,
		     struct error *err)
{
	owned(message) reply = NULL;
	const char *name, *state;
	uint32_t job;

	if (manager_command(host, "ListUnitsByPatterns", &reply, err, "asas", 0, 2, patterns[0],
			    patterns[1]) < 0)
		return -1;

	int result = sd_bus_message_enter_container(reply, 'a', LISTED_UNIT);

	while (result > 0 &&
	       (result = sd_bus_message_read(reply, LISTED_UNIT, &name, NULL, NULL, &state, NULL,
					     NULL, NULL, &job, NULL, NULL)) > 0) {
		scoped(error) ignored = { 0 };

		/* A failed unit stays loaded until its failure is reset. */
		if (text_equal(state, "failed"))
			manager_command(host, "ResetFailedUnit", NULL, &ignored, "s", name);
		else if (job || !text_equal(state, "inactive"))
			strings_add(busy, name);
	}
	return result < 0 ? error_code(err, -result, "cannot read systemd's list of units") : 0;
}

static int stop_units(struct host *host, const char *const patterns[2], struct error *err)
{
	int64_t kill_at_ms = clock_monotonic_ms() + GRACE_MS;

	for (;; clock_sleep_ms(PAUSE_MS)) {
		scoped(strings) busy = { 0 };
		scoped(error) ignored = { 0 };

		if (list_busy(host, patterns, &busy, err) < 0)
			return -1;
		if (busy.count == 0)
			return 0;
		if (clock_left_ms(kill_at_ms + KILL_MS) == 0)
			return error_set(err, FAULT_TRANSIENT, "the unit '%s' does not stop",
					 busy.items[0]);
		/*
		 * Errors are ignored, since a unit may be gone by now. The next listing shows what
		 * is left.
		 */
		list_each (unit, &busy) {
			manager_command(host, "StopUnit", NULL, &ignored, "ss", *unit, "replace");
			if (clock_left_ms(kill_at_ms) == 0)
				manager_command(host, "KillUnit", NULL, &ignored, "ssi", *unit,
						"all", SIGKILL);
		}
	}
}

static int stop_stacks(struct host *host, struct error *err)
{
	scoped(error) ignored = { 0 };

	/* If the ordered stop fails, stop_units() still stops what is left, or reports it. */
	stop_order_stop_all(host, &ignored);
	return stop_units(host, stack_units, err);
}

/* A user record is a file with the user's name, and a link to it with the id. */
static bool is_own(const char *path)
{
	owned(char) target = path_absolute(path);

	return text_after(path_name(path), "paddock-") || text_after(path_name(path), "paddock_") ||
	       text_after(path_name(path), "paddock.slice") ||
	       (text_after(path, HOST_USER_DIRECTORY) && text_after(path_name(target), "paddock-"));
}

static int remove_own_files(const char *directory, struct error *err)
{
	scoped(strings) names = { 0 };

	if (directory_list(directory, &names, err) < 0)
		return -1;
	/* Digits sort first, so each link is judged and removed while its target still exists. */
	list_each (name, &names) {
		owned(char) path = text_format("%s/%s", directory, *name);

		if (is_own(path) && tree_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

static int unmount_below(const char *directory, struct error *err)
{
	scoped(mount_table) mounts = { 0 };

	if (mount_table_read(&mounts, err) < 0)
		return -1;
	for (size_t i = mounts.count; i-- > 0;) {
		const char *point = mounts.items[i].point;

		if (path_is_within(point, directory) && !text_equal(point, directory) &&
		    umount2(point, MNT_DETACH | UMOUNT_NOFOLLOW) < 0 && errno != EINVAL)
			return error_errno(err, "cannot unmount '%s'", point);
	}
	return 0;
}

static int leave_system(struct host *host, struct error *err)
{
	owned(char) stacks = layout_path(host_data_dir(host), LAYOUT_STACKS);

	if (host_open_bus(host, err) < 0 || stop_stacks(host, err) < 0 ||
	    unmount_below(stacks, err) < 0 || unmount_below(HOST_RUN_DIRECTORY, err) < 0 ||
	    remove_own_files(HOST_UNIT_DIRECTORY, err) < 0 ||
	    remove_own_files("/run/systemd/system.control", err) < 0 ||
	    remove_own_files(HOST_USER_DIRECTORY, err) < 0 ||
	    unmount_below(STACKS_RUN_DIRECTORY, err) < 0 ||
	    tree_remove(STACKS_RUN_DIRECTORY, err) < 0 ||
	    manager_command(host, "Reload", NULL, err, "") < 0)
		return -1;
	/* The claim goes last, so that a stop that was cut short can be repeated. */
	return tree_remove(HOST_RUN_DIRECTORY, err);
}

/* Gives the stacks and the journal a chance to stop cleanly. The caller kills whatever is left. */
static void stop_embedded_cleanly(struct host *host)
{
	scoped(error) ignored = { 0 };

	if (host_open_bus(host, &ignored) == 0 && stop_stacks(host, &ignored) == 0)
		stop_units(host, journal_units, &ignored);
}

static int ignore_missing(struct error *err)
{
	if (err->kind != FAULT_MISSING)
		return -1;
	error_release(err);
	return 0;
}

int host_clear(const char *data_dir, struct error *err)
{
	owned(char) path = host_file(data_dir, HOST_FILE_STATE);
	scoped(host_state) state = { 0 };
	owned(host) host = NULL;

	if (host_state_load(data_dir, &state, err) < 0)
		return ignore_missing(err);
	if (host_find(data_dir, &host, err) < 0 && ignore_missing(err) < 0)
		return -1;
	if (host && state.embedded)
		stop_embedded_cleanly(host);
	else if (host && leave_system(host, err) < 0)
		return -1;
	/* An embedded host's mounts, units and user records end with its last process. */
	if (cgroups_remove(&state.cgroups, err) < 0)
		return -1;
	return file_remove(path, err);
}

int host_stop(const char *data_dir, struct error *err)
{
	owned(char) directory = layout_path(data_dir, LAYOUT_HOST);

	if (!file_exists(directory))
		return 0;

	owned_fd lock = host_lock(data_dir, err);

	return lock < 0 ? -1 : host_clear(data_dir, err);
}
