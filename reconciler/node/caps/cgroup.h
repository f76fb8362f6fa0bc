/*
 * Reading a slice's caps and usage from its control group, under version 1 or 2. systemd only logs
 * it when it cannot set a cap, so only the kernel's own files show what is in force.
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

/* The slice's own caps, without regard to those above it. `disk` is never set. */
struct capacity cgroup_caps(const struct cgroup *cgroup);
/* One of those, or 0. */
int64_t cgroup_cap(const struct cgroup *cgroup, enum resource resource);
/* True unless its processes could use swap to get round the cap on memory. */
bool cgroup_caps_swap_too(const struct cgroup *cgroup);

/* Each is -1 if it is not known. */
int64_t cgroup_cpu_us(const struct cgroup *cgroup);
int64_t cgroup_memory_bytes(const struct cgroup *cgroup);
int64_t cgroup_tasks(const struct cgroup *cgroup);

/* Has the kernel drop the cached files that are charged to the slice, as far as it can. */
void cgroup_reclaim(const struct cgroup *cgroup);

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
 * Version 1 does not count `ooms`. Instead, this returns a descriptor that becomes readable when
 * the slice or one above it runs out of memory; or -1.
 */
int cgroup_watch_oom(const struct cgroup *cgroup);

/*
 * Under version 1, systemd leaves some work undone. Call the first before it is given new caps, and
 * the second afterwards. Neither reports a failure, since reading the caps back shows it.
 */
void cgroup_prepare_for_caps(const struct cgroup *cgroup, const struct capacity *caps);
void cgroup_cap_swap(const struct cgroup *cgroup);
