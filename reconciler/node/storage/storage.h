/*
 * What an incarnation keeps on disk: its state, its copies of sources, and
 * markers of what has been done. Every function can be run again after a crash.
 */
#pragma once

#include "model/record.h"

/* Makes the incarnation's own directory, and nothing in it. */
int storage_claim(const char *data_dir, const char *incarnation, struct error *err);
/*
 * Makes the directories of model/layout.h, and gives the stack's user those that it may write to.
 * Also makes a writable copy of each source of the record's release that has none yet. A copy
 * appears atomically, and Paddock never changes it afterwards. A source with a build is copied from
 * builds_tree_path(), and is skipped until that exists. A stack with a checkout gets no copies.
 */
int storage_prepare(const char *data_dir, const struct record *record, struct error *err);

/*
 * The directory to show at /src for a service of the record's release (NULL:
 * the stack itself), for the caller to free. Without a source, an empty one.
 * In a checkout the stack controls the end of that path, so open it with tree_open_joined().
 */
char *storage_source_path(const char *data_dir, const struct record *record,
			  const struct service *service);
bool storage_has_copy(const char *data_dir, const struct record *record,
		      const struct service *service);
/* Writes a service's source, as Git has it, into an empty directory that only root reaches. */
int storage_check_out(const char *data_dir, const struct release *release,
		      const struct service *service, const char *path, uid_t owner,
		      struct error *err);
/* The same for the stack's user, and with the output of the source's build if it has one. */
int storage_write_source(const char *data_dir, const struct record *record,
			 const struct service *service, const char *path, struct error *err);

/* Adds the names that the release uses in STACK_SOURCES and STACK_BUILT. */
void storage_list_used(const struct release *release, struct strings *names);
/*
 * Removes the copies of sources that are neither used by the record's release nor among `kept`, and
 * the builds and LFS objects that no stack uses.
 */
int storage_prune(const char *data_dir, const struct record *record, const struct strings *kept,
		  struct error *err);
/* Unmounts and removes everything of the incarnation. Nothing of it may still run. */
int storage_erase(const char *data_dir, const char *incarnation, struct error *err);
/*
 * Unmounts the disks of all stacks, and the pool, after host_stop(). Under the system runtime,
 * those mounts would otherwise stay.
 */
int storage_unmount_all(const char *data_dir, struct error *err);

/*
 * A marker is a line of text that records a run of a job or an `init`, where the stack cannot reach
 * it. An absent one reads as NULL.
 */
int marker_read(const char *data_dir, const struct record *record, const char *name, char **text,
		struct error *err);
/* Writes it durably, and puts it on the inventory. */
int marker_write(const char *data_dir, const struct record *record, const char *name,
		 const char *text, struct error *err);
