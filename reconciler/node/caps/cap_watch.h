/*
 * Finds out from the kernel's counters whether a slice has hit one of its caps, or one of a slice
 * above it.
 */
#pragma once

#include "node/caps/cgroup.h"

struct cap_watch {
	/* The slice first, and that of all stacks last. */
	struct watched_slice {
		char *name;
		struct cgroup cgroup;
		struct cgroup_counts before;
		int oom_events; /* from cgroup_watch_oom(), or -1 */
	} * items;
	size_t count;
};

/* Watches from now on. The slice need not exist yet. */
void cap_watch_start(struct cap_watch *watch, const struct host *host, const char *slice);
/* The same, with a new control group somewhere in the slice as the first item. */
void cap_watch_start_group(struct cap_watch *watch, const struct host *host, const char *slice,
			   const char *group);
/*
 * For a command that has already run. Any cap on memory that was ever reached then counts as hit.
 */
void cap_watch_start_late(struct cap_watch *watch, const struct host *host, const char *slice);
void cap_watch_release(struct cap_watch *watch);

/* These name a cap, as in "the memory cap of 64M", for the caller to free. NULL if none was hit. */
char *cap_watch_memory_hit(const struct cap_watch *watch);
char *cap_watch_tasks_hit(const struct cap_watch *watch);
