#include "node/caps/usage.h"

#include "node/caps/cgroup.h"
#include "node/systemd/unit_name.h"

static json_t *whole(int64_t number)
{
	return json_integer(number);
}

static json_t *thousandths(int64_t number)
{
	return json_real((double)number / 1000);
}

static json_t *against(int64_t used, int64_t cap, json_t *(*as)(int64_t))
{
	return json_pack("{so so}", "used", used < 0 ? json_null() : as(used), "cap",
			 cap ? as(cap) : json_null());
}

json_t *usage_report(const struct host *host, const struct record *record, int64_t disk_bytes)
{
	const struct stack *spec = record->release->spec;
	const struct capacity *caps = &spec->capacity;
	owned(char) slice = unit_name_of_slice(record->name, spec->parent);
	scoped(cgroup) cgroup = { 0 };

	cgroup_init(&cgroup, host, slice);

	int64_t cpu_us = cgroup_cpu_us(&cgroup);

	return json_pack("{so so so so}", "cpu",
			 against(cpu_us < 0 ? -1 : cpu_us / 1000, caps->cpu_milli, thousandths),
			 "memory", against(cgroup_memory_bytes(&cgroup), caps->memory_bytes, whole),
			 "tasks", against(cgroup_tasks(&cgroup), caps->tasks, whole), "disk",
			 against(disk_bytes, caps->disk_bytes, whole));
}
