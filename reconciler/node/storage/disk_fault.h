/* Noticing that the files of a running stack have become unusable. */
#pragma once

#include "model/record.h"

enum disk_fault {
	DISK_SOUND,
	DISK_READ_ONLY, /* as after an I/O error, which a full host causes in a volume */
	DISK_UNMOUNTED, /* its volume or subvolume, or the overlay of its cloned state */
	DISK_REPLACED,	/* the stack was started on other files than those at their paths now */
};

/*
 * In all of these functions, `data_dir` must lead into the manager's mount namespace, where the
 * stacks' mounts are.
 */

/* Notes which directories the stack is about to be started on, if the disk has room for that. */
void disk_fault_note_start(const char *data_dir, const struct record *record);
enum disk_fault disk_fault_find(const char *data_dir, const struct record *record);
/* A sentence about the stack, or NULL for DISK_SOUND. */
const char *disk_fault_describe(enum disk_fault fault);

/*
 * Returns a sentence that says what is missing or wrong, for the caller to free; or NULL. The
 * reconciler calls this on its loop, so it must stay cheap and never block.
 */
char *storage_fault(const char *data_dir, const struct record *record);
