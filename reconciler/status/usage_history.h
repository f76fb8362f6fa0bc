/*
 * What each stack has used in the last half hour, for graphs. It is kept in memory, and belongs to
 * the incarnation.
 *
 * On a host that has a console, every stack is sampled at intervals, a few at a time. On any other,
 * a stack is sampled only when someone asks. No sample walks a disk.
 */
#pragma once

#include "status/sources.h"

/* The sources must outlive it. */
struct usage_history *usage_history_new(struct loop *loop, const struct status_sources *sources);
void usage_history_free(struct usage_history *history);

/*
 * {interval, samples: [{time, cpu, memory, tasks, disk}]}, oldest first and ending with one that is
 * taken now. There are none for NULL, or for a stack that is not on the machine.
 */
json_t *usage_history_report(struct usage_history *history, const struct record *record);
