#include "node/services/cause.h"

#include <signal.h>

#include "base/text.h"
#include "node/systemd/journal.h"
#include "node/systemd/manager.h"

/* systemd.exec(5) lists these. A command is free to exit with them too. */
enum { SYSTEMD_STATUS_FIRST = 200, SYSTEMD_STATUS_LAST = 245 };

/* A text property of the service at `path`, for the caller to free; or NULL. */
static char *read_property(struct host *host, const char *path, const char *name)
{
	char *value = NULL;

	sd_bus_get_property_string(host_bus(host), SYSTEMD_SERVICE, path,
				   SYSTEMD_SERVICE ".Service", name, NULL, &value);
	return value;
}

/* The id of the unit's last start as the journal has it, for the caller to free; or NULL. */
static char *read_invocation(struct host *host, const char *path)
{
	owned(message) reply = NULL;
	const void *id = NULL;
	size_t size = 0;

	if (sd_bus_get_property(host_bus(host), SYSTEMD_SERVICE, path, SYSTEMD_SERVICE ".Unit",
				"InvocationID", NULL, &reply, "ay") < 0 ||
	    sd_bus_message_read_array(reply, 'y', &id, &size) < 0)
		return NULL;
	return text_hex(id, size);
}

static char *start_failure(struct host *host, const struct failed_unit *failed, const char *path)
{
	if (failed->status < SYSTEMD_STATUS_FIRST || failed->status > SYSTEMD_STATUS_LAST)
		return NULL;

	owned(char) invocation = read_invocation(host, path);
	owned(char) said = invocation ? journal_start_failure(host_data_dir(host), invocation) :
					NULL;

	return said ? text_format("it could not start; systemd says: %s", said) : NULL;
}

static char *killed_for_memory(const struct cap_watch *caps)
{
	owned(char) cap = cap_watch_memory_hit(caps);

	return cap ? text_format("it hit %s", cap) :
		     text_copy("the kernel killed it because the machine ran out of memory");
}

static char *refused_a_fork(const struct cap_watch *caps)
{
	owned(char) cap = cap_watch_tasks_hit(caps);

	return cap ? text_format("it hit %s", cap) : NULL;
}

static char *memory_failure(struct host *host, const struct failed_unit *failed,
			    const struct cap_watch *caps, const char *path)
{
	/* Under version 2 of control groups, systemd reads the unit's own count of OOM kills. */
	owned(char) result = read_property(host, path, "Result");
	owned(char) cap = cap_watch_memory_hit(caps);

	if (text_equal(result, "oom-kill"))
		return killed_for_memory(caps);
	/*
	 * Under version 1 that count is deleted with the unit's group, so another process may have
	 * been the victim. A shell or a package manager passes its child's death on as a status.
	 */
	if (cap && caps->items[0].cgroup.legacy && failed->status == 128 + SIGKILL)
		return text_format("it may have hit %s", cap);
	return NULL;
}

char *cause_in_group(const struct cap_watch *caps)
{
	return cgroup_counts(&caps->items[0].cgroup).oom_kills > 0 ? killed_for_memory(caps) :
								     refused_a_fork(caps);
}

char *cause_of_failure(struct host *host, const struct failed_unit *failed)
{
	scoped(cap_watch) late_watch = { 0 };
	owned(char) path = NULL;

	if (sd_bus_path_encode(SYSTEMD_UNIT_PATH, failed->unit, &path) < 0)
		return NULL;

	owned(char) slice = failed->caps ? NULL : read_property(host, path, "Slice");

	if (slice && *slice)
		cap_watch_start_late(&late_watch, host, slice);

	const struct cap_watch *caps = failed->caps ? failed->caps : &late_watch;
	char *cause = start_failure(host, failed, path);

	if (!cause && caps->count > 0)
		cause = memory_failure(host, failed, caps, path);
	return cause ? cause : refused_a_fork(caps);
}
