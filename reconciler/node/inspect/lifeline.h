/* Lets a worker end the task that it has started in a stack, even if the worker is killed. */
#pragma once

#include "base/error.h"

/*
 * A worker is ended with SIGKILL, which would leave its task running. So this forks, and returns in
 * a process outside the worker's process group, while the original waits for that one and exits.
 * The result is a descriptor that hangs up when the original dies, or -1.
 */
int lifeline_fork(struct error *err);
/* For when the task has ended: from now on, this process dies with the original. */
void lifeline_rejoin(int lifeline);
