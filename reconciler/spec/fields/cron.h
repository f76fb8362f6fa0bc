/* Five-field cron schedules. A macro such as @daily is read as the five fields that it means. */
#pragma once

#include "spec/fields/field.h"

extern const struct type type_schedule; /* char * */

/*
 * Adds the systemd calendar expressions that together fire when the schedule does in a time zone,
 * or with NULL in UTC. Apart from the zone's checked name, no text of the spec is in them.
 *
 * When the zone's clocks change after `now`, a schedule for certain hours still fires once for each
 * of its times, and one for every hour keeps its pace.
 */
int cron_to_calendars(const char *text, const char *zone, int64_t now, struct strings *calendars,
		      struct error *err);
/* The first moment after that one at which the schedule fires in UTC, or 0 if it is not valid. */
int64_t cron_next(const char *text, int64_t after);
