/* The context of the order that a worker is carrying out, which all parts of the action share. */
#pragma once

#include "model/order.h"
#include "node/filesystem/mount_view.h"
#include "node/services/task.h"
#include "node/storage/disk.h"

/* Told what is being waited for, such as "waiting for db, cache". */
typedef void apply_progress(const char *text);

struct work {
	const struct order *order;
	const struct record *record;
	struct host *host;
	apply_progress *progress;
	struct outcome *outcome;
	struct pairs host_secrets; /* name -> value, read before the host was entered */
	struct mount_view machine; /* the files as they were then */
	struct strings notices;	   /* what was killed or cut short, for the summary */
	int64_t began_ms;
	bool units_changed; /* since steps_run() last listed them */
	size_t builds;	    /* that were run, not taken from the cache */
};

/* Fails the action as a fault of the release, and names the label whose log tells more. */
#define work_blame(work, label, err, ...) \
	(work_set_culprit(work, label), error_set(err, FAULT_INPUT, __VA_ARGS__))
void work_set_culprit(struct work *work, const char *label);

/* "exited with status 3" and the like, for the caller to free. */
char *work_describe_end(const struct task_end *end, int64_t timeout_s);
long long work_elapsed_ms(const struct work *work);
struct disk work_disk(const struct work *work);
