/*
 * A slice as the kernel has it, under either version of control groups. systemd
 * only logs a cap that it could not set, so this is the one to be believed.
 */
#pragma once

#include "node/systemd/host.h"
#include "spec/stack/capacity.h"

struct meter {
	char *top;   /* where the hierarchies are mounted, as the caller reaches it */
	char *group; /* the slice's path in each */
	bool legacy; /* the controllers are of version 1 */
};

void meter_init(struct meter *meter, const struct host *host, const char *slice);
void meter_release(struct meter *meter);

/* Its own caps, whatever is above it. Never `disk`. */
struct capacity meter_caps(const struct meter *meter);
/* True unless swap is a way round its cap on memory. */
bool meter_holds_swap(const struct meter *meter);

/* Each is -1 if it is not known. */
int64_t meter_cpu_us(const struct meter *meter);
int64_t meter_memory_bytes(const struct meter *meter);
int64_t meter_tasks(const struct meter *meter);

/* What the kernel has counted since the slice was made. Each is 0 if it is not known. */
struct meter_counts {
	int64_t ooms; /* times that its own cap on memory could not be met; only in version 2 */
	int64_t oom_kills; /* under version 1, not those in a group below it */
	int64_t refused_forks;
	int64_t peak_memory_bytes; /* only in version 1 */
	int64_t peak_tasks;
};

struct meter_counts meter_counts(const struct meter *meter);
/*
 * Version 1 has no count of `ooms`. This returns a descriptor that becomes readable when the
 * slice or one above it runs out of memory, or -1.
 */
int meter_watch_oom(const struct meter *meter);

/*
 * What systemd leaves undone under version 1, before and after it is given new
 * caps. Neither reports a failure: reading back does.
 */
void meter_make_way(const struct meter *meter, const struct capacity *caps);
void meter_cap_swap(const struct meter *meter);
