/*
 * The two files that say that a stack is asleep. The one in its traffic directory makes
 * connections, commands and cron runs wait (supervision/activity.h). The one in the data directory
 * keeps it asleep through a reboot. Enter the host first.
 */
#pragma once

#include "node/prepare/work.h"

/* True if either is there. */
bool sleep_marks_exist(const struct work *work);
/* Makes the first. The sandbox must be there. */
int sleep_marks_begin(const struct work *work, struct error *err);
/* Makes the second, unless the disk is full. A reboot then wakes the stack. */
void sleep_marks_remember(const struct work *work);
/* Removes the second, so that the stack's next start leaves it awake. */
void sleep_marks_forget(const struct work *work);
/* Removes both, which lets those who wait go on. */
void sleep_marks_remove(const struct work *work);
