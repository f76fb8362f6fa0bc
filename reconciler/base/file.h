/*
 * Files and directories that Paddock itself owns. These functions follow
 * symbolic links; for anything that a stack could have written, see tree.h.
 * A path that does not exist is reported as FAULT_MISSING.
 */
#pragma once

#include <sys/file.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/strings.h"

/* A descriptor that is closed when it leaves scope; -1 is none. */
#define owned_fd __attribute__((cleanup(fd_close))) int
/* Closes the descriptor and sets it to -1. It does not change errno. */
void fd_close(int *fd);
/* Returns the descriptor and sets the variable to -1, so that the caller owns it. */
int fd_take(int *fd);
/* Opens the same file again, read-only. Returns -1 with errno set on failure. */
int fd_reopen_reading(int fd);
/* These two return -1 with errno set. More than `limit` bytes is EFBIG. */
int fd_read_all(int fd, size_t limit, struct buffer *into);
int fd_write_all(int fd, const void *bytes, size_t size);

/* True also for a link that leads nowhere. */
bool file_exists(const char *path);
int file_read(const char *path, size_t limit, struct buffer *into, struct error *err);
/* Returns a short file's text without trailing white space, or NULL if it cannot be read. */
char *file_read_text(const char *path);

struct file_options {
	mode_t mode;  /* exact, whatever the umask; 0 is 0644 */
	uid_t owner;  /* user and group; 0 leaves them the caller's */
	bool durable; /* on the disk before the call returns */
};

/* Writes a temporary file and renames it, so a reader finds the old contents or the new. */
int file_replace(const char *path, const void *bytes, size_t size, struct file_options options,
		 struct error *err);
int file_replace_text(const char *path, const char *text, struct file_options options,
		      struct error *err);
/* Writes into a file that exists, as /proc and /sys need. */
int file_write_in_place(const char *path, const char *text, struct error *err);
/* Makes or replaces a symbolic link in one step. */
int file_link(const char *path, const char *target, struct error *err);
/* Renames a file or a directory, durably. */
int file_move(const char *from, const char *to, struct error *err);
/* Succeeds if the file is already gone. */
int file_remove(const char *path, struct error *err);

/* True also for a link to one. */
bool directory_exists(const char *path);
/* Makes the directory with exactly `mode`, and missing parents with 0755. */
int directory_make(const char *path, mode_t mode, struct error *err);
/* Adds the names in a directory, sorted. One that does not exist has none. */
int directory_list(const char *path, struct strings *names, struct error *err);
/* The same for the names that contain `part`. */
int directory_search(const char *path, const char *part, struct strings *names, struct error *err);
int directory_sync(const char *path, struct error *err);
/* Waits for a LOCK_SH or LOCK_EX. Returns a descriptor that holds it until it is closed, or -1. */
int directory_lock(const char *path, int kind, struct error *err);

/* Returns the path without its last component, for the caller to free. */
char *path_parent(const char *path);
/* Returns the last component, as a pointer into `path`. */
const char *path_name(const char *path);
/* Returns the absolute path, with links resolved as far as it exists, for the caller to free. */
char *path_absolute(const char *path);
/*
 * Returns an absolute path, or the nearest directory above it that exists, for the caller to free.
 */
char *path_nearest_existing(const char *path);
