/* The mounts that all commands of a sandbox share. The launcher adds each command's own. */
#pragma once

#include "base/error.h"

/*
 * Replaces all mounts of the caller's new namespace with the skeleton, read-only, and a /proc and a
 * /dev of their own. The caller must be in the sandbox's PID namespace.
 */
int file_system_make(const char *skeleton, struct error *err);
