/*
 * Finding out where a stack's servers listen, to explain a failed probe. `pid` is any process in
 * its network.
 */
#pragma once

#include <sys/types.h>

#include "spec/stack/stack.h"

/* True if something listens on the port, but only at addresses that a probe does not reach. */
bool listeners_are_elsewhere(pid_t pid, unsigned port);
/*
 * For a port that accepts no connection on PROBE_ADDRESS: returns a clause for that error, which
 * says where the service seems to listen instead. The caller frees it. NULL if there is nothing to
 * add.
 */
char *listeners_explain(pid_t pid, const struct stack *spec, unsigned port);
