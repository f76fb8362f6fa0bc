/*
 * The file that says whether one instance of a service may be sent connections. An executor makes
 * it before it starts the unit, and the launcher keeps it up to date through systemd's restarts.
 *
 * A forwarder holds a lock on it (see lock.h) while the instance has connections that should not be
 * cut. The launcher waits for that lock to end before it stops the command.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum { INSTANCE_CAUSE_SIZE = 200 };

/* The file's contents. It never leaves the machine, nor outlasts its boot. */
struct instance_status {
	uint32_t version;
	uint32_t port; /* on which it listens, or 0 */
	/* The start at which an executor has found it ready, or -1. */
	int32_t confirmed_start;

	/* Only the launcher writes from here on. */
	int32_t start; /* how often it has been started */
	bool passed;   /* the launcher itself has found this start ready */
	bool stopping;
	bool unhealthy;			 /* until a health check passes again */
	uint32_t relapses;		 /* how often in a row it has become so */
	int64_t unhealthy_at;		 /* when it last did, or 0 */
	char cause[INSTANCE_CAUSE_SIZE]; /* of that */
};

int instance_file_make(const char *path, unsigned port, struct error *err);
/* Both return false, with the state zeroed, if the file is missing or of another version. */
bool instance_file_read(int file, struct instance_status *state);
bool instance_file_load(const char *path, struct instance_status *state);
/* For an executor: says that the present start has become ready. */
int instance_file_confirm(const char *path, struct error *err);
/* For the launcher: writes its members. */
void instance_file_write(int file, const struct instance_status *state);

/* The present start has passed the test for readiness, whatever has happened since. */
bool instance_has_been_ready(const struct instance_status *state);
bool instance_takes_connections(const struct instance_status *state);
