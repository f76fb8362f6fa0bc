/*
 * What a command finds in /sys/fs/cgroup, from which runtimes size their heaps and thread pools.
 *
 * It sees its own control group, read-only. The caps are not on that group, but on the slices above
 * it. So the file of each cap is covered with that of the slice whose cap is the tightest.
 */
#pragma once

#include "base/launch.h"
#include "node/systemd/host.h"

/* Adds the mounts. `group` is the command's own control group, somewhere below `slice`. */
void cgroup_view_add(const struct host *host, const char *slice, const char *group,
		     struct launch *launch);
/*
 * True if the slice or one above it has a cap on CPU. A unit in it then needs the cpu controller,
 * without which its group has no file to cover.
 */
bool cgroup_view_needs_cpu(const struct host *host, const char *slice);
