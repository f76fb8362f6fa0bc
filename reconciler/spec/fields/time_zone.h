/* Time zones of the machine's database, by names such as "Europe/Berlin". */
#pragma once

#include "spec/fields/field.h"

extern const struct type type_time_zone; /* char * */

/* Reads the zones' names, once. Only a process that will lose sight of /usr needs to call this. */
void time_zones_load(void);
/* Fails with FAULT_INPUT unless this machine knows the zone. */
int time_zone_check(const char *zone, struct error *err);

/* A moment at which a zone's clocks are put forward or back. */
struct clock_change {
	int64_t moment;
	int64_t offset_before_s, offset_after_s; /* from UTC */
};

struct clock_changes {
	struct clock_change *items;
	size_t count;
};

/* Adds the zone's changes between two moments. */
void time_zone_changes(const char *zone, int64_t from, int64_t until,
		       struct clock_changes *changes);
void clock_changes_release(struct clock_changes *changes);
