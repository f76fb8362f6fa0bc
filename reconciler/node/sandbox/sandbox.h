/*
 * Making and removing a stack's sandbox, and setting up units to run in it. A sandbox is the
 * directory SANDBOX_DIRECTORY/STACK, and the holder that has the skeleton in it as its root.
 *
 * Enter the host first.
 */
#pragma once

#include "base/launch.h"
#include "node/sandbox/directory.h"
#include "node/sandbox/holder.h"
#include "supervision/settings.h"

/*
 * These two, in this order, make a sandbox or bring it up to date. The first makes the skeleton and
 * asks for the holder, which may start while the caller prepares the stack's data. After the
 * second, units can be started, and systemd has them wait for the holder. A task needs
 * holder_await().
 */
int sandbox_begin(struct host *host, const struct record *record, struct error *err);
int sandbox_finish(const struct record *record, struct error *err);
/* Removes what those two wrote. Nothing of the stack may still run. */
int sandbox_remove(const char *stack, struct error *err);

struct sandbox_unit {
	const struct record *record;
	const char *name;
	const char *label; /* for the log */
	const char *slice; /* NULL for the stack's */
};

/*
 * Completes the launch and writes it to the unit's launch file. It adds every setting that the unit
 * needs to run it.
 */
int sandbox_add_unit(const struct host *host, const struct sandbox_unit *unit,
		     struct launch *launch, struct definition *definition, struct error *err);
/* For the unit of a service: also has its launcher look after the command, and stop it. */
int sandbox_supervise_unit(const struct sandbox_unit *unit, const struct supervision *settings,
			   struct definition *definition, struct error *err);
/* Removes the files of a unit that is down. */
int sandbox_remove_unit(const char *stack, const char *unit, struct error *err);

/* Limits how long each service that runs now may take to stop; see SUPERVISION_GRACE. */
void sandbox_hurry_stops(const char *stack);
/* Adds what the launchers have killed or cut short since the last call. */
void sandbox_take_notices(const char *stack, struct strings *notices);
