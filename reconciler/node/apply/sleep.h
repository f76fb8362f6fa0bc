/*
 * ACTION_SLEEP. It stops the services that keep running, and leaves the sandbox, the sockets and
 * the timers. ACTION_WAKE is converge().
 */
#pragma once

#include "node/prepare/work.h"

/* It does nothing to a stack that has been used since it was found idle. */
int sleep_if_idle(struct work *work, struct error *err);
