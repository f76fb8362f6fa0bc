/* Stopping the command of a supervised unit, as its service's `stop` says. */
#pragma once

#include "helpers/launcher/running.h"

/*
 * Waits until the forwarders have no more use for the instance, whose file must already say that it
 * is stopping. If `limit_s` passes first, it returns what it has logged about that, for the caller
 * to free. Otherwise it returns NULL.
 */
char *stop_drain(struct running *running, int64_t limit_s);
/*
 * Signals the command's programs, and when they have ended whatever they have left. After the
 * timeout it kills all that still runs, and returns what it has logged about that, for the caller
 * to free. Otherwise it returns NULL.
 */
char *stop_command(struct running *running);
/* The same for what a command has left running when it has ended by itself. */
void stop_leftovers(struct running *running);
