/*
 * The data directory's lock, and what was settled at its first start. The host's
 * name and the branch are kept, so that renaming the machine or changing the
 * remote's default branch moves nothing.
 */
#pragma once

#include <sys/types.h>

#include "base/json.h"

struct settings {
	char *host;
	char *repo;    /* as given, with a local path made absolute */
	char *branch;  /* NULL until the remote has been asked */
	json_t *forge; /* forge_config_to_json() as of the last start, for `shutdown`; or NULL */
	int64_t keep_logs_s; /* as of the last start, for `logs` while the reconciler is down */
};

/* The pointers are all NULL for a directory that has not been used yet. */
int settings_load(const char *data_dir, struct settings *settings, struct error *err);
int settings_save(const char *data_dir, const struct settings *settings, struct error *err);
void settings_release(struct settings *settings);

/* The machine's name, made fit for a branch; the caller frees it. */
char *settings_default_host(void);

/*
 * Takes the lock, which is held until the descriptor is closed. If another
 * process has it, fails with FAULT_DENIED and sets `holder` (0 if it is in another PID namespace).
 */
int settings_lock(const char *data_dir, int *lock, pid_t *holder, struct error *err);
