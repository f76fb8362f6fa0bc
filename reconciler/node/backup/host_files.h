/*
 * The backup of the host's own files: its keys, its settings, the notes of runs, the `env` values
 * of requests, and a Git bundle with the audit trail and the commits that its records name.
 */
#pragma once

#include "model/backup_work.h"

/* The reconciler goes on meanwhile: it replaces each of those files in one step. */
int host_files_send(const struct backup_work *work, char **summary, struct error *err);
/*
 * Restores them into a data directory that has no keys, and whose lock the caller holds. `backup`
 * is from repository_choose().
 */
int host_files_restore(const struct backup_work *work, const json_t *backup, struct error *err);
