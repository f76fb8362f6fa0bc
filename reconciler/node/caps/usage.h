/* What a stack uses, against its caps. */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"

/*
 * {cpu, memory, tasks, disk}, each {used, cap} with null for what is unknown or not capped.
 * Of cpu, `used` is in seconds so far and `cap` in cores. It never waits.
 */
json_t *usage_report(const struct host *host, const struct record *record);
