/* Names a user of the machine as an actor of the audit trail. */
#pragma once

#include <sys/types.h>

/*
 * Returns "unix:NAME" for a process (pid 0 is this one), for the caller to free. Root through sudo
 * is named after the user who logged in, if the kernel knows who that was.
 */
char *user_actor(uid_t uid, pid_t pid);
