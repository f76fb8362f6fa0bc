/* What a stack uses, against its caps. */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"

/*
 * Returns {cpu, memory, tasks, disk}, each as {used, cap}, with null for what is unknown or not
 * capped. For cpu, `used` is in seconds so far and `cap` is in cores. It reads only the kernel's
 * files. The caller knows `disk_bytes`, or gives -1.
 */
json_t *usage_report(const struct host *host, const struct record *record, int64_t disk_bytes);
