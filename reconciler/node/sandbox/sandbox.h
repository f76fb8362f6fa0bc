/*
 * A stack's sandbox: the part that differs from stack to stack. The rest is
 * units/stacks/paddock-.service.d/10-sandbox.conf.
 *
 * It lives in SANDBOX_DIRECTORY/STACK, and holds no mount. Links there lead to
 * the data directory, whose own path, of any length and any characters, thus
 * never enters a unit. Functions that take no host must have entered it.
 */
#pragma once

#include "base/launch.h"
#include "node/sandbox/command.h"
#include "node/sandbox/directory.h"
#include "node/systemd/definition.h"

/*
 * These two, in this order, make a sandbox or bring it up to date. The first starts the
 * network, for which the stack's units will wait; the second makes the user and the root.
 */
int sandbox_begin(struct host *host, const struct record *record, struct error *err);
int sandbox_prepare(struct host *host, const struct record *record, struct error *err);
/* After a failure to start something: if the network has failed, makes the error say that. */
void sandbox_blame_network(struct host *host, const struct record *record, struct error *err);
/* Removes what sandbox_prepare() wrote. Nothing of the stack may still run. */
int sandbox_remove(const char *stack, struct error *err);

/* Adds the stack's slice, network and root, but neither its user nor its data. */
void sandbox_confine(const struct record *record, struct definition *definition);

/* Writes the unit's launch file, and adds every setting that the unit needs to run it. */
int sandbox_admit(const struct host *host, const char *unit, const struct sandbox_command *command,
		  struct definition *definition, struct error *err);
/* Completes a launch with what the launcher checks, and writes it for that user alone. */
int sandbox_write_launch(const char *path, uid_t user, struct launch *launch, struct error *err);
/* Removes the launch file. */
int sandbox_dismiss(const struct host *host, const char *stack, const char *unit,
		    struct error *err);
