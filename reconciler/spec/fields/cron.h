/* Five-field cron schedules, in UTC. */
#pragma once

#include "base/error.h"
#include "base/strings.h"

#define CRON_SEPARATORS " \t\n"

/*
 * Adds the systemd calendar expressions that together fire when the schedule
 * does. They are built from numbers alone, so no text of the spec is in them.
 */
int cron_to_calendars(const char *schedule, struct strings *calendars, struct error *err);
