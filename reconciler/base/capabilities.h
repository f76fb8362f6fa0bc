/* How a process of a sandbox gives up root for good. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/*
 * Takes `id` as the caller's only user and group, and drops every capability whose bit is not in
 * `kept`. Afterwards it can gain no privilege, and no process but root's can inspect it until it
 * executes a program. Returns -1 with errno set on failure.
 */
int capabilities_drop(uid_t id, uint32_t kept);
