/* Where a stack's servers listen, as the kernel lists it for the network of process `pid`. */
#pragma once

#include <sys/types.h>

#include "spec/stack/stack.h"

/* Something listens on the port, but at no IPv4 address that includes PROBE_ADDRESS. */
bool listeners_are_elsewhere(pid_t pid, unsigned port);
/*
 * For a port that accepts no connection on PROBE_ADDRESS: where its service seems to listen
 * instead, to be added to that sentence. The caller frees it. NULL if there is nothing to tell.
 */
char *listeners_explain(pid_t pid, const struct stack *spec, unsigned port);
