/* Runs restic on the host's repository. No error quotes a password or a value of `env_file`. */
#pragma once

#include "base/buffer.h"
#include "model/backup_work.h"

/*
 * Runs a command in `directory`, which may be NULL, as may `output`. A repository that does not
 * exist is FAULT_MISSING.
 */
int restic_run(const struct backup_work *work, const char *directory,
	       const struct strings *arguments, struct buffer *output, struct error *err);
/* The same for a fixed list of arguments. */
#define restic(work, output, err, ...) \
	restic_run_array(work, (const char *const[]){ __VA_ARGS__, NULL }, output, err)
int restic_run_array(const struct backup_work *work, const char *const *arguments,
		     struct buffer *output, struct error *err);
