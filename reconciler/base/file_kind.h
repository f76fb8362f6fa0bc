/* Words for what is at a path, and for why it cannot be used. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Such as "a directory" or "a FIFO", for the `st_mode` of a file. */
const char *file_kind_describe(mode_t mode);
/* Whether it is a regular file, a directory or a symbolic link. */
bool file_kind_is_copied(mode_t mode);
/* The process's umask, which it leaves as it is. */
mode_t file_umask(void);

/*
 * Sets "cannot VERB 'PATH': " and the text of errno, for a path that a user chose. It is
 * FAULT_MISSING if there is no such file, and otherwise FAULT_INPUT.
 */
#define file_refuse(err, verb, path) (file_fill_refusal(err, verb, path), error_result())
void file_fill_refusal(struct error *err, const char *verb, const char *path);
