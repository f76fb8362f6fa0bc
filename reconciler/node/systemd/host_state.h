/*
 * The file that ties a data directory to its manager. There are two copies: one in the data
 * directory, and one in the manager's /run, which is called the claim.
 *
 * A process counts as the manager only if the claim below its root has the data directory's random
 * boot id. A reboot or a reused pid thus cannot make another process pass for it.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/strings.h"
#include "node/systemd/paths.h"

#define HOST_CLAIM HOST_RUN_DIRECTORY "/claim.json"

/* Below DATA/host. */
#define HOST_FILE_STATE "state.json"
#define HOST_FILE_JOURNAL "journal"
#define HOST_FILE_CONSOLE "console.log"

struct host_state {
	char *data_dir;
	char *boot_id;
	bool embedded;
	pid_t pid;		/* of an embedded manager, seen from outside; 0 until known */
	struct strings cgroups; /* their directories, recorded before they are made */
};

/* A path below DATA/host, for the caller to free. */
char *host_file(const char *data_dir, const char *name);
/*
 * Waits for the lock on starting and stopping the host. It is held until the descriptor that is
 * returned is closed.
 */
int host_lock(const char *data_dir, struct error *err);

int host_state_read(const char *path, struct host_state *state, struct error *err);
int host_state_write(const char *path, const struct host_state *state, struct error *err);
/*
 * Reads the data directory's copy. FAULT_MISSING if there is none, or if the directory was copied
 * from another that still has it.
 */
int host_state_load(const char *data_dir, struct host_state *state, struct error *err);
int host_state_save(const struct host_state *state, struct error *err);
void host_state_release(struct host_state *state);
