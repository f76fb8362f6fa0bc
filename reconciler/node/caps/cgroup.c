#include "node/caps/cgroup.h"

#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/file.h"
#include "base/text.h"
#include "node/systemd/unit_name.h"

#define SWAP_AND_MEMORY "memory.memsw.limit_in_bytes"

/* Version 1 shows the absence of a cap on memory as a number near the largest. */
#define NO_LIMIT (INT64_MAX / 2)

void cgroup_init(struct cgroup *cgroup, const struct host *host, const char *slice)
{
	*cgroup = (struct cgroup){ .top = host_path(host, CGROUP_ROOT),
				   .group = slice_name_to_group(slice) };

	owned(char) v2_file = text_format("%s/cgroup.controllers", cgroup->top);

	cgroup->legacy = !file_exists(v2_file);
}

void cgroup_release(struct cgroup *cgroup)
{
	free(take(cgroup->top));
	free(take(cgroup->group));
}

static char *path_of(const struct cgroup *cgroup, const char *hierarchy, const char *name)
{
	return text_format("%s/%s%s/%s", cgroup->top, cgroup->legacy ? hierarchy : "",
			   cgroup->group, name);
}

/* One of a file's words as a number; -1 for "max", "-1" or a file that is not there. */
static int64_t read_word(const struct cgroup *cgroup, const char *hierarchy, const char *name,
			 size_t at)
{
	owned(char) path = path_of(cgroup, hierarchy, name);
	owned(char) text = file_read_text(path);
	scoped(strings) words = { 0 };
	uint64_t number = 0;

	strings_split(&words, text ? text : "", " \n");
	if (at >= words.count || !text_to_number(words.items[at], NO_LIMIT, &number))
		return -1;
	return (int64_t)number;
}

static void write_number(const struct cgroup *cgroup, const char *hierarchy, const char *name,
			 int64_t number)
{
	owned(char) path = path_of(cgroup, hierarchy, name);
	owned(char) text = text_format("%lld", (long long)number);
	scoped(error) ignored = { 0 };

	file_write_in_place(path, text, &ignored);
}

static int64_t cpu_period_us(const struct cgroup *cgroup)
{
	return cgroup->legacy ? read_word(cgroup, "cpu", "cpu.cfs_period_us", 0) :
				read_word(cgroup, "cpu", "cpu.max", 1);
}

static int64_t cpu_cap_milli(const struct cgroup *cgroup)
{
	int64_t quota_us = read_word(cgroup, "cpu", cgroup->legacy ? "cpu.cfs_quota_us" : "cpu.max",
				     0);
	int64_t period_us = quota_us > 0 ? cpu_period_us(cgroup) : 0;

	return period_us > 0 ? (quota_us * 1000 + period_us / 2) / period_us : 0;
}

int64_t cgroup_cap(const struct cgroup *cgroup, enum resource resource)
{
	const char *of_memory = cgroup->legacy ? "memory.limit_in_bytes" : "memory.max";
	int64_t cap = resource == RESOURCE_CPU	  ? cpu_cap_milli(cgroup) :
		      resource == RESOURCE_MEMORY ? read_word(cgroup, "memory", of_memory, 0) :
		      resource == RESOURCE_TASKS  ? read_word(cgroup, "pids", "pids.max", 0) :
						    0;

	return MAX(cap, 0);
}

struct capacity cgroup_caps(const struct cgroup *cgroup)
{
	return (struct capacity){ .cpu_milli = cgroup_cap(cgroup, RESOURCE_CPU),
				  .memory_bytes = cgroup_cap(cgroup, RESOURCE_MEMORY),
				  .tasks = cgroup_cap(cgroup, RESOURCE_TASKS) };
}

bool cgroup_caps_swap_too(const struct cgroup *cgroup)
{
	int64_t cap = read_word(cgroup, "memory",
				cgroup->legacy ? SWAP_AND_MEMORY : "memory.swap.max", 0);

	if (cap == (cgroup->legacy ? cgroup_caps(cgroup).memory_bytes : 0))
		return true;

	/*
	 * Without any swap there is nothing to cap. The file has a heading, and a line for each
	 * swap area.
	 */
	owned(char) areas = file_read_text("/proc/swaps");

	return !areas || !strchr(areas, '\n');
}

int64_t cgroup_cpu_us(const struct cgroup *cgroup)
{
	int64_t used_us = read_word(cgroup, "unified", "cpu.stat", 1);
	int64_t used_ns = used_us < 0 ? read_word(cgroup, "cpuacct", "cpuacct.usage", 0) : -1;

	return used_ns < 0 ? used_us : used_ns / 1000;
}

int64_t cgroup_memory_bytes(const struct cgroup *cgroup)
{
	return read_word(cgroup, "memory",
			 cgroup->legacy ? "memory.usage_in_bytes" : "memory.current", 0);
}

void cgroup_reclaim(const struct cgroup *cgroup)
{
	owned(char) path = path_of(cgroup, "memory",
				   cgroup->legacy ? "memory.force_empty" : "memory.reclaim");
	owned(char) bytes = text_format("%lld", (long long)cgroup_memory_bytes(cgroup));
	scoped(error) ignored = { 0 };

	file_write_in_place(path, bytes, &ignored);
}

int64_t cgroup_tasks(const struct cgroup *cgroup)
{
	return read_word(cgroup, "pids", "pids.current", 0);
}

/* The number after `key` in a file of keys and numbers, or 0. */
static int64_t read_count(const struct cgroup *cgroup, const char *hierarchy, const char *name,
			  const char *key)
{
	owned(char) path = path_of(cgroup, hierarchy, name);
	owned(char) text = file_read_text(path);
	scoped(strings) words = { 0 };
	uint64_t count = 0;

	strings_split(&words, text ? text : "", " \n");
	for (size_t i = 0; i + 1 < words.count; i += 2)
		if (text_equal(words.items[i], key) &&
		    text_to_number(words.items[i + 1], INT64_MAX, &count))
			break;
	return (int64_t)count;
}

/* Where pids.events.local exists, pids.events includes the refusals of every group below. */
static int64_t refused_forks(const struct cgroup *cgroup)
{
	owned(char) local = path_of(cgroup, "pids", "pids.events.local");

	return read_count(cgroup, "pids", file_exists(local) ? "pids.events.local" : "pids.events",
			  "max");
}

struct cgroup_counts cgroup_counts(const struct cgroup *cgroup)
{
	int64_t peak_memory = read_word(cgroup, "memory", "memory.max_usage_in_bytes", 0);
	int64_t peak_tasks = read_word(cgroup, "pids", "pids.peak", 0);

	return (struct cgroup_counts){
		.ooms = read_count(cgroup, "memory", "memory.events.local", "oom"),
		.oom_kills = read_count(cgroup, "memory",
					cgroup->legacy ? "memory.oom_control" : "memory.events",
					"oom_kill"),
		.refused_forks = refused_forks(cgroup),
		.peak_memory_bytes = MAX(peak_memory, 0),
		.peak_tasks = MAX(peak_tasks, 0),
	};
}

int cgroup_watch_oom(const struct cgroup *cgroup)
{
	owned(char) watched = path_of(cgroup, "memory", "memory.oom_control");
	owned(char) requests = path_of(cgroup, "memory", "cgroup.event_control");
	owned_fd control = open(watched, O_RDONLY | O_CLOEXEC);
	owned_fd events = control < 0 ? -1 : eventfd(0, EFD_CLOEXEC);
	owned(char) request = text_format("%d %d", events, control);
	scoped(error) ignored = { 0 };

	return events < 0 || file_write_in_place(requests, request, &ignored) < 0 ?
		       -1 :
		       fd_take(&events);
}

/*
 * Lowers the CPU quotas of the slices below, since version 1 refuses a quota that is less than
 * theirs.
 */
static void lower_cpu_below(const struct cgroup *cgroup, int64_t milli)
{
	owned(char) directory = path_of(cgroup, "cpu", "");
	scoped(strings) names = { 0 };
	scoped(error) ignored = { 0 };

	directory_list(directory, &names, &ignored);
	list_each (name, &names) {
		if (!text_ends_with(*name, ".slice"))
			continue;

		scoped(cgroup) below = { text_copy(cgroup->top),
					 text_format("%s/%s", cgroup->group, *name), true };

		lower_cpu_below(&below, milli);
		if (cpu_cap_milli(&below) > milli)
			write_number(&below, "cpu", "cpu.cfs_quota_us",
				     milli * cpu_period_us(&below) / 1000);
	}
}

void cgroup_prepare_for_caps(const struct cgroup *cgroup, const struct capacity *caps)
{
	if (!cgroup->legacy)
		return;
	/* The cap on memory cannot be raised past the one that includes swap. */
	write_number(cgroup, "memory", SWAP_AND_MEMORY, -1);
	if (caps->cpu_milli)
		lower_cpu_below(cgroup, caps->cpu_milli);
}

void cgroup_cap_swap(const struct cgroup *cgroup)
{
	int64_t memory = cgroup->legacy ? cgroup_caps(cgroup).memory_bytes : 0;

	if (memory)
		write_number(cgroup, "memory", SWAP_AND_MEMORY, memory);
}
