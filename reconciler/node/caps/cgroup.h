/*
 * A slice as the kernel has it, under either version of control groups. systemd
 * only logs a cap that it could not set, so this is the one to be believed.
 */
#pragma once

#include "node/systemd/host.h"
#include "spec/stack/capacity.h"

struct cgroup {
	char *top;   /* where the hierarchies are mounted, as the caller reaches it */
	char *group; /* the slice's path in each */
	bool legacy; /* the controllers are of version 1 */
};

void cgroup_init(struct cgroup *cgroup, const struct host *host, const char *slice);
void cgroup_release(struct cgroup *cgroup);

/* Its own caps, whatever is above it. Never `disk`. */
struct capacity cgroup_caps(const struct cgroup *cgroup);
/* True unless swap is a way round its cap on memory. */
bool cgroup_caps_swap_too(const struct cgroup *cgroup);

/* Each is -1 if it is not known. */
int64_t cgroup_cpu_us(const struct cgroup *cgroup);
int64_t cgroup_memory_bytes(const struct cgroup *cgroup);
int64_t cgroup_tasks(const struct cgroup *cgroup);

/* What the kernel has counted since the slice was made. Each is 0 if it is not known. */
struct cgroup_counts {
	int64_t ooms; /* times that its own cap on memory could not be met; only in version 2 */
	int64_t oom_kills; /* under version 1, not those in a group below it */
	int64_t refused_forks;
	int64_t peak_memory_bytes; /* only in version 1 */
	int64_t peak_tasks;
};

struct cgroup_counts cgroup_counts(const struct cgroup *cgroup);
/*
 * Version 1 has no count of `ooms`. This returns a descriptor that becomes readable when the
 * slice or one above it runs out of memory, or -1.
 */
int cgroup_watch_oom(const struct cgroup *cgroup);

/*
 * What systemd leaves undone under version 1, before and after it is given new
 * caps. Neither reports a failure: reading back does.
 */
void cgroup_prepare_for_caps(const struct cgroup *cgroup, const struct capacity *caps);
void cgroup_cap_swap(const struct cgroup *cgroup);
