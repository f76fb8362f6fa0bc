#include "node/caps/cap_watch.h"

#include <fnmatch.h>
#include <poll.h>

#include "base/file.h"
#include "base/text.h"
#include "node/systemd/unit_name.h"

/* The kernel charges memory in batches, so the peak can stay this far below a cap that was hit. */
enum { PEAK_SLACK_BYTES = 2 << 20 };

static void add_slices(struct cap_watch *watch, const struct host *host, const char *slice)
{
	for (char *name = text_copy(slice); name; name = slice_name_above(name)) {
		struct watched_slice *added = list_add(watch);

		*added = (struct watched_slice){ .name = name, .oom_events = -1 };
		cgroup_init(&added->cgroup, host, name);
		added->before = cgroup_counts(&added->cgroup);
	}
}

void cap_watch_start(struct cap_watch *watch, const struct host *host, const char *slice)
{
	add_slices(watch, host, slice);
	list_each (watched, watch)
		if (cgroup_cap(&watched->cgroup, RESOURCE_MEMORY))
			watched->oom_events = cgroup_watch_oom(&watched->cgroup);
}

void cap_watch_start_group(struct cap_watch *watch, const struct host *host, const char *slice,
			   const char *group)
{
	struct watched_slice *own = list_add(watch);

	*own = (struct watched_slice){ .name = text_copy(group), .oom_events = -1 };
	cgroup_init(&own->cgroup, host, slice);
	text_set(&own->cgroup.group, group);
	cap_watch_start(watch, host, slice);
}

void cap_watch_start_late(struct cap_watch *watch, const struct host *host, const char *slice)
{
	add_slices(watch, host, slice);
	list_each (watched, watch)
		watched->before.ooms = 0;
}

void cap_watch_release(struct cap_watch *watch)
{
	list_each (watched, watch) {
		free(watched->name);
		cgroup_release(&watched->cgroup);
		fd_close(&watched->oom_events);
	}
	free(watch->items);
	*watch = (struct cap_watch){ 0 };
}

static int64_t cap_of(const struct watched_slice *watched, enum resource resource)
{
	return cgroup_cap(&watched->cgroup, resource);
}

static char *name_cap(const struct watched_slice *watched, enum resource resource)
{
	owned(char) any_shared = unit_name_of_children("*");
	owned(char) amount = resource_format(resource, cap_of(watched, resource));
	const char *whose = "";

	if (text_equal(watched->name, ROOT_SLICE))
		whose = " that all stacks of the host share";
	else if (fnmatch(any_shared, watched->name, 0) == 0)
		whose = " that the children of its parent share";
	if (resource == RESOURCE_TASKS)
		return text_format("the cap of %s tasks%s", amount, whose);
	return text_format("the memory cap of %s%s", amount, whose);
}

static bool ran_out_of_memory(const struct watched_slice *watched)
{
	int64_t cap = cap_of(watched, RESOURCE_MEMORY);
	struct cgroup_counts now = cgroup_counts(&watched->cgroup);

	if (!cap)
		return false;
	if (watched->oom_events >= 0)
		return poll(&(struct pollfd){ watched->oom_events, POLLIN }, 1, 0) > 0;
	if (watched->cgroup.legacy)
		return now.peak_memory_bytes > cap - PEAK_SLACK_BYTES;
	return now.ooms > watched->before.ooms;
}

/*
 * Version 1 also notifies every slice below the one that ran out, so the highest one is the cause.
 */
char *cap_watch_memory_hit(const struct cap_watch *watch)
{
	const struct watched_slice *hit = NULL;

	list_each (watched, watch)
		if ((!hit || watched->oom_events >= 0) && ran_out_of_memory(watched))
			hit = watched;
	return hit ? name_cap(hit, RESOURCE_MEMORY) : NULL;
}

static bool ran_out_of_tasks(const struct watched_slice *watched)
{
	int64_t cap = cap_of(watched, RESOURCE_TASKS);
	struct cgroup_counts now = cgroup_counts(&watched->cgroup);

	return now.refused_forks > watched->before.refused_forks ||
	       (cap && watched->before.peak_tasks < cap && now.peak_tasks >= cap);
}

/*
 * Most kernels count a refused fork in the process's own group, and not in the group whose cap
 * refused it. So the cap with the least room left is taken for the cause.
 */
char *cap_watch_tasks_hit(const struct cap_watch *watch)
{
	const struct watched_slice *tightest = NULL;
	int64_t least_room = INT64_MAX;
	bool hit = false;

	list_each (watched, watch) {
		int64_t cap = cap_of(watched, RESOURCE_TASKS);
		int64_t room = cap - cgroup_tasks(&watched->cgroup);

		hit = hit || ran_out_of_tasks(watched);
		if (cap && room <= least_room) {
			least_room = room;
			tightest = watched;
		}
	}
	return hit && tightest ? name_cap(tightest, RESOURCE_TASKS) : NULL;
}
