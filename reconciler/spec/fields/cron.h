/* Five-field cron schedules, in UTC. */
#pragma once

#include "spec/fields/field.h"

extern const struct type type_schedule; /* char * */

/*
 * Adds the systemd calendar expressions that together fire when the schedule
 * does. They are built from numbers alone, so no text of the spec is in them.
 */
int cron_to_calendars(const char *text, struct strings *calendars, struct error *err);
/* The first moment after that one at which the schedule fires, or 0 if it is not valid. */
int64_t cron_next(const char *text, int64_t after);
