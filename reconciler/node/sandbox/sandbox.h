/*
 * Making a stack's sandbox, and setting up units to run in it. This is the part that differs from
 * stack to stack; the rest is in units/stacks/paddock-.service.d/10-sandbox.conf.
 *
 * A sandbox is the directory SANDBOX_DIRECTORY/STACK. Units reach the data directory through links
 * in it, so that the data directory's own path, which may have any length and any characters, never
 * appears in a unit.
 *
 * A function that takes no host must be called after entering it.
 */
#pragma once

#include "base/launch.h"
#include "node/sandbox/command.h"
#include "node/sandbox/directory.h"
#include "node/systemd/definition.h"

/*
 * These two, in this order, make a sandbox or bring it up to date. The first starts the network
 * unit, which the stack's other units wait for. The second makes the user and the root directory.
 */
int sandbox_begin(struct host *host, const struct record *record, struct error *err);
int sandbox_prepare(struct host *host, const struct record *record, struct error *err);
/*
 * Call this after something failed to start. If the network unit has failed, it makes the error say
 * so.
 */
void sandbox_blame_network(struct host *host, const struct record *record, struct error *err);
/* Removes what sandbox_prepare() wrote. Nothing of the stack may still run. */
int sandbox_remove(const char *stack, struct error *err);

/* Adds the settings for the stack's slice, network and root, but not for its user or its data. */
void sandbox_confine(const struct record *record, struct definition *definition);

/*
 * Writes the unit's launch file (see base/launch.h), and adds every setting that the unit needs to
 * run it.
 */
int sandbox_add_command(const struct host *host, const char *unit,
			const struct sandbox_command *command, struct definition *definition,
			struct error *err);
/*
 * Adds what the launcher needs to check its isolation, and writes a launch file that only that user
 * can read.
 */
int sandbox_write_launch(const char *path, uid_t user, struct launch *launch, struct error *err);
/* Removes the launch file. */
int sandbox_remove_command(const struct host *host, const char *stack, const char *unit,
			   struct error *err);
