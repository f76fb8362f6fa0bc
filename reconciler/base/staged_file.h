/*
 * A file that gets its name only once it has been written, so that the name has either the old
 * contents or all of the new. The functions return -1 with errno set.
 *
 * Until then it has no name at all, so even a process that is killed leaves nothing behind. NFS and
 * the overlay of an image cannot do that, and there it is called .paddock-*.part meanwhile.
 */
#pragma once

#include <stdbool.h>

struct staged_file {
	int directory;	 /* borrowed */
	int fd;		 /* to write to */
	char *temporary; /* the name that it is renamed from; NULL in a zeroed one */
	bool is_named;	 /* it has that name now */
};

int staged_file_open(struct staged_file *file, int directory);
/* Makes a symbolic link instead, which has no `fd`. */
int staged_file_link(struct staged_file *file, int directory, const char *target);
/* If it replaces a regular file, it takes that one's owner where the caller may give it. */
int staged_file_commit(struct staged_file *file, const char *name);
/* Removes it, unless it was committed. */
void staged_file_release(struct staged_file *file);
