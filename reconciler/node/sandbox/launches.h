/*
 * Deciding what a command sees, and as whom it runs. The result is a struct launch, which the
 * launcher carries out. The caller need not have entered the host.
 */
#pragma once

#include "base/launch.h"
#include "node/sandbox/command.h"
#include "node/sandbox/holder.h"

/* Sets what all commands of a holder have in common. */
void launch_begin(const struct record *record, enum holder_kind kind, struct launch *launch);
/* Adds the host's /usr, and of its /etc the usual directories and those named. */
int launch_add_hosts_files(const struct host *host, const struct strings *etc,
			   struct launch *launch, struct error *err);
/* Adds a directory of the incarnation, named as in model/layout.h. */
void launch_add_data(const struct host *host, const struct record *record, const char *name,
		     const char *target, struct launch *launch);
/* Makes the command root of the user namespace in which `user` is root. */
int launch_allow_root(uid_t user, struct launch *launch, struct error *err);

/* Describes all of a command of the stack. */
int launch_describe(const struct host *host, const struct sandbox_command *command,
		    struct launch *launch, struct error *err);
/* The OOM killer counts each process as if it used this many thousandths of all memory more. */
int launch_oom_score(const struct record *record, enum holder_kind kind);
