/*
 * Paddock's backups in a restic repository, which may hold others too. Each is one snapshot of
 * restic's, with the name of the host that made it, and these tags:
 *
 *	paddock				all of them
 *	stack=NAME, revision=COMMIT	a stack's
 *	incarnation=ID			likewise; `keep` counts the backups of one incarnation
 *	host-files			the host's own keys and records
 */
#pragma once

#include "model/backup_work.h"

/*
 * Backs up the `names` in a directory, and then removes the backups beyond `keep`. `summary` gets a
 * sentence for the audit trail.
 */
int repository_send(const struct backup_work *work, const char *directory,
		    const struct strings *names, char **summary, struct error *err);
/*
 * Gives a list of {id, stack, host, taken_at, revision, incarnation}, oldest first. Those of a
 * host's own files have no stack.
 */
int repository_list(const struct backup_work *work, json_t **backups, struct error *err);
/*
 * Gives the entry of that list with the work's id, or else the newest for its stack. It fails if
 * several incarnations have that stack's name. Among hosts' own files, this host's are preferred.
 */
int repository_choose(const struct backup_work *work, json_t **backup, struct error *err);
/* The size of that backup's files. */
int repository_measure(const struct backup_work *work, const json_t *backup, int64_t *bytes,
		       struct error *err);
/* Writes the files of that backup into a directory that only root reaches. */
int repository_fetch(const struct backup_work *work, const json_t *backup, const char *directory,
		     struct error *err);
