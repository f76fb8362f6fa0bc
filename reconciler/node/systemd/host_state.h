/*
 * How a data directory and its manager know each other. Both hold the same small
 * document: the data directory on disk, and the manager in its /run, as its
 * claim. A process is taken for the manager only if the claim below its root has
 * the data directory's random boot id, which no reboot or reused pid can fake.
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
	pid_t pid;		/* of an embedded manager, as its starter saw it; 0 until known */
	struct strings cgroups; /* its directories, written down before they are made */
};

/* A path below DATA/host, for the caller to free. */
char *host_file(const char *data_dir, const char *name);
/* Keeps others from starting or stopping the host until the descriptor returned is closed. */
int host_lock(const char *data_dir, struct error *err);

int host_state_read(const char *path, struct host_state *state, struct error *err);
int host_state_write(const char *path, const struct host_state *state, struct error *err);
/* The data directory's own. FAULT_MISSING if it has none, or only one that came with a copy. */
int host_state_load(const char *data_dir, struct host_state *state, struct error *err);
int host_state_save(const struct host_state *state, struct error *err);
void host_state_release(struct host_state *state);
