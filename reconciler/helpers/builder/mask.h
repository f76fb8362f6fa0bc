/* Running a command whose output must not show the build's secrets. */
#pragma once

#include "base/process.h"

/* Adds the secrets that the builder was given, by name. */
void mask_read_secrets(struct pairs *secrets);

/*
 * Runs the process, and copies its output to the caller's with "***" for each of the values.
 * `status` is as waitpid() gives it. Processes that it leaves behind are not waited for.
 */
int mask_run(const struct process *process, const struct pairs *secrets, int *status,
	     struct error *err);
