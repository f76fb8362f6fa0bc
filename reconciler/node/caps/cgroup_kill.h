/* Signalling and killing the processes of control groups that are not systemd's units. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/strings.h"

/* Signals each process that is directly in the group, except for one. */
void cgroup_signal(const char *directory, int signal, pid_t except);
/* Kills all processes in these groups or below them, and removes the groups that still exist. */
int cgroups_remove(const struct strings *directories, struct error *err);
