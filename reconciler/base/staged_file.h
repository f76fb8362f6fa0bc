/*
 * A file that is written under a temporary name and then renamed, so that its real name has either
 * the old contents or all of the new. A process has one at a time. The functions return -1 with
 * errno set.
 */
#pragma once

#include <sys/types.h>

struct staged_file {
	int directory;	 /* borrowed */
	int fd;		 /* to write to */
	char *temporary; /* its name until it is committed; NULL in a zeroed one */
};

/* Makes SIGHUP, SIGINT and SIGTERM remove the temporary file before they end the process. */
void staged_file_remove_on_signals(void);

int staged_file_open(struct staged_file *file, int directory);
/* Makes a symbolic link instead, which has no `fd`. */
int staged_file_link(struct staged_file *file, int directory, const char *target);
/* If it replaces a regular file, it takes that one's owner where the caller may give it. */
int staged_file_commit(struct staged_file *file, const char *name);
/* Removes it, unless it was committed. */
void staged_file_release(struct staged_file *file);
