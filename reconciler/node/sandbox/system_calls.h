/*
 * The system calls of a sandbox, by name. filter.c compiles these lists, and adds the rules for the
 * few calls whose arguments matter. A call that is in no list fails with ENOSYS, as on an older
 * kernel, so that the C library falls back on one that is allowed.
 *
 * Each is a list of words. Names that the architecture does not have are skipped.
 */
#pragma once

extern const char calls_allowed[];
/* Allowed in a temporary stack, and refused elsewhere. */
extern const char calls_for_debuggers[];
/* These fail with EPERM. */
extern const char calls_refused[];
/* Allowed only in the build of a Dockerfile, which has mount and UTS namespaces of its own. */
extern const char calls_for_mounts[];
