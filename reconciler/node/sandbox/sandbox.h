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
#include "model/record.h"
#include "node/systemd/definition.h"

#define SANDBOX_DIRECTORY HOST_RUN_DIRECTORY "/stacks"

/*
 * These two, in this order, make a sandbox or bring it up to date. The first starts the
 * network, for which the stack's units will wait; the second makes the user and the root.
 */
int sandbox_begin(struct host *host, const struct record *record, struct error *err);
int sandbox_prepare(struct host *host, const struct record *record, struct error *err);
/* After a failure to start something: if the network has failed, makes the error say that. */
void sandbox_blame_network(struct host *host, const struct record *record, struct error *err);
/* True if the sandbox of the record's name is there, and is of the record's incarnation. */
bool sandbox_is_prepared(const struct host *host, const struct record *record);
/* True if an earlier stack of the same name has left its own. */
bool sandbox_is_foreign(const struct record *record);
/* Removes what sandbox_prepare() wrote. Nothing of the stack may still run. */
int sandbox_remove(const char *stack, struct error *err);

/* Adds the stack's slice, network and root, but neither its user nor its data. */
void sandbox_confine(const struct record *record, struct definition *definition);

struct sandbox_command {
	const struct record *record;
	const struct service *service; /* whose environment and workdir; NULL: the stack's */
	unsigned replica;
	const struct strings *argv; /* empty for what the service's image runs */
	const struct pairs *env;    /* laid over everything else, or NULL */
	const char *source;	    /* as storage_source_path() gives it */
	const char *label;	    /* for the log, or NULL */
	const char *slice;	    /* one inside the stack's, or NULL */
	bool apart;		    /* see struct task_request */
};

/* Writes the unit's launch file, and adds every setting that the unit needs to run it. */
int sandbox_admit(const struct host *host, const char *unit, const struct sandbox_command *command,
		  struct definition *definition, struct error *err);
/* Completes a launch with what the launcher checks, and writes it for that user alone. */
int sandbox_write_launch(const char *path, uid_t user, struct launch *launch, struct error *err);
/* Removes the launch file. */
int sandbox_dismiss(const struct host *host, const char *stack, const char *unit,
		    struct error *err);
