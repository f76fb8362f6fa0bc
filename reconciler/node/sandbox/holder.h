/*
 * A holder is the process that keeps a sandbox's namespaces (helpers/holder/), and the unit that
 * runs it. When it ends, so does everything in the sandbox. The unit's control group also holds the
 * sandbox's tasks.
 *
 * Starting one needs the skeleton, and the caller must have entered the host.
 */
#pragma once

#include "model/record.h"
#include "node/systemd/definition.h"

enum holder_kind {
	HOLDER_STACK,
	HOLDER_BUILD, /* with a skeleton, a network and a slice of its own */
	HOLDER_TURN,  /* with the stack's skeleton and network, but not its processes */
};

/* One word, which is part of the names of its unit and its files. */
const char *holder_name(enum holder_kind kind);
/* These return text for the caller to free. The paths are the manager's. */
char *holder_unit(const char *stack, enum holder_kind kind);
char *holder_skeleton(const char *stack, enum holder_kind kind);
char *holder_pid_file(const char *stack, enum holder_kind kind);
char *holder_slice(const struct record *record, enum holder_kind kind);
char *holder_group(const struct record *record, enum holder_kind kind);

/*
 * Asks for the holder to start, unless it runs. Unless `limit_s` is 0, systemd ends it after that
 * long, even if Paddock is not running.
 */
int holder_start(struct host *host, const struct record *record, enum holder_kind kind,
		 int64_t limit_s, struct error *err);
/* Waits until it has started, and fails with what it said if it has not. */
int holder_await(struct host *host, const char *stack, enum holder_kind kind, struct error *err);
/* Call this after a failure. If the holder could not start, it makes the error say why. */
void holder_blame(const struct host *host, const char *stack, enum holder_kind kind,
		  struct error *err);
/* Kills everything in its sandbox, and removes the unit. Succeeds if there is none. */
int holder_remove(struct host *host, const char *stack, enum holder_kind kind, struct error *err);

/* Its pid as the manager sees it, or 0 if it does not run. This does not ask systemd. */
pid_t holder_pid(const struct host *host, const char *stack, enum holder_kind kind);
/* Makes a unit start after the holder, and stop when the holder does or dies. */
void holder_bind(const char *stack, enum holder_kind kind, struct definition *definition);
