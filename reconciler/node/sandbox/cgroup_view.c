#include "node/sandbox/cgroup_view.h"

#include "base/text.h"
#include "node/caps/cgroup.h"
#include "node/systemd/unit_name.h"

enum { VIEW = LAUNCH_READ_ONLY | LAUNCH_OPTIONAL };

static const struct cap_files {
	enum resource resource;
	const char *file;		     /* under version 2 */
	const char *hierarchy, *legacy_file; /* under version 1 */
} caps[] = {
	{ RESOURCE_MEMORY, "memory.max", "/memory", "memory.limit_in_bytes" },
	{ RESOURCE_CPU, "cpu.max", "/cpu", "cpu.cfs_quota_us" },
	{ RESOURCE_TASKS, "pids.max", "/pids", "pids.max" },
};

/* The group of the slice with the lowest cap, for the caller to free. NULL if none has one. */
static char *find_tightest(const struct host *host, const char *slice, enum resource resource)
{
	char *group = NULL;
	int64_t lowest = INT64_MAX;

	for (owned(char) name = text_copy(slice); name; text_move(&name, slice_name_above(name))) {
		scoped(cgroup) cgroup = { 0 };

		cgroup_init(&cgroup, host, name);

		int64_t cap = cgroup_cap(&cgroup, resource);

		if (cap && cap < lowest) {
			lowest = cap;
			text_set(&group, cgroup.group);
		}
	}
	return group;
}

bool cgroup_view_needs_cpu(const struct host *host, const char *slice)
{
	owned(char) group = find_tightest(host, slice, RESOURCE_CPU);

	return group != NULL;
}

/* Shows a file of a group, or with "" all of the group, at the top of its hierarchy. */
static void show(struct launch *launch, const char *hierarchy, const char *group, const char *file)
{
	owned(char) source = text_format(CGROUP_ROOT "%s%s/%s", hierarchy, group, file);
	owned(char) target = text_format(CGROUP_ROOT "%s/%s", hierarchy, file);

	launch_add_mount(launch, source, target, VIEW);
}

void cgroup_view_add(const struct host *host, const char *slice, const char *group,
		     struct launch *launch)
{
	scoped(cgroup) own = { 0 };

	cgroup_init(&own, host, slice);
	if (!own.legacy)
		show(launch, "", group, "");
	for (const struct cap_files *cap = caps; cap < caps + ARRAY_SIZE(caps); cap++) {
		owned(char) tightest = find_tightest(host, slice, cap->resource);
		const char *hierarchy = own.legacy ? cap->hierarchy : "";

		if (own.legacy)
			show(launch, hierarchy, group, "");
		/* The slice may get a cap later, which a restart by systemd then finds. */
		show(launch, hierarchy, tightest ? tightest : own.group,
		     own.legacy ? cap->legacy_file : cap->file);
	}
}
