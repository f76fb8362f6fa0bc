/*
 * The interface that both kinds of storage have: plain files (file_storage.h) and the btrfs pool
 * (pool_storage.h). node/storage/disk.h tells which of them a stack has.
 *
 * A stack's disk holds all that the stack can write. It is "open" when its data can be seen at
 * `disk` in the incarnation's directory, and belongs to the stack's user there. Call every function
 * in the manager's mount namespace. Each can be run again after a crash.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/strings.h"
#include "node/filesystem/pause.h"

struct disk {
	const struct storage_kind *storage;
	const char *data_dir, *incarnation;
	char *home; /* the incarnation's directory */
	uid_t owner;
	int64_t cap; /* in bytes; 0 for none */
	bool temporary;
};

/* A copy of /state for a stack's children. */
struct shared_state {
	const char *id;
	const struct strings *only; /* directories of /state; NULL for all of it */
	struct pause *pause;
	const char *path; /* becomes the copy, or a link to it */
	bool partial;	  /* is set if `only` left anything out */
};

/* A copy of a disk at one instant. */
struct disk_copy {
	const char *directory; /* gets the copy, as its entry `disk` */
	/* The entries of the disk that it must have. It may have others too. */
	const struct strings *parts;
	struct pause *pause; /* NULL if the stack does not run */
	bool is_checkpoint;  /* it counts against the stack's cap */
};

struct storage_kind {
	const char *name; /* as `status` shows it */
	/* Where checkpoints go, below the incarnation's directory. */
	const char *checkpoints;
	/* Where copies go that do not count against a cap, below the data directory. */
	const char *copies;

	/* Opens the disk if there is one. It makes none. */
	int (*mount)(const struct disk *disk, struct error *err);
	/* Opens it, and first makes an empty one if there is none. */
	int (*open)(const struct disk *disk, struct error *err);
	/* The same, but it makes only as much as stage() and swap() need. */
	int (*claim)(const struct disk *disk, struct error *err);
	/* Closes a disk that has become read-only, mends it and opens it. Nothing may use it. */
	int (*repair)(const struct disk *disk, struct error *err);
	/* Puts an open disk under its cap. If only file_disk_convert() can, it sets `differs`. */
	int (*apply_cap)(const struct disk *disk, bool *differs, struct error *err);
	/* Lets root use, or no longer use, the part of the cap that is held back for Paddock. */
	int (*lend_reserve)(const struct disk *disk, bool lent, struct error *err);
	/* The bytes in use, or -1 if that takes a walk over all files. It does not block. */
	int64_t (*used)(const struct disk *disk);

	int (*share_state)(const struct disk *disk, struct shared_state *shared, struct error *err);
	int (*save)(const struct disk *disk, const struct disk_copy *copy, struct error *err);
	/*
	 * Makes `staged`, among the stack's checkpoints, a disk that can take the place of its own.
	 * It has the files of `from`, which is any stack's saved disk, or with NULL none.
	 */
	int (*stage)(const struct disk *disk, const char *from, const char *staged,
		     struct error *err);
	/*
	 * Arranges that the stack keeps its /src across a swap with no `replaced`. It must not run.
	 */
	int (*keep_sources)(const struct disk *disk, const char *staged, struct error *err);
	/*
	 * Moves the stack's files to `replaced`, or with NULL deletes them, and moves those of
	 * `staged` into their place.
	 */
	int (*swap)(const struct disk *disk, const char *staged, const char *replaced,
		    struct error *err);
};
