/* Which stacks have traces on a host, going by the machine alone. Cheap, and asks systemd nothing.
 */
#pragma once

#include "base/strings.h"
#include "node/systemd/host.h"

/* Adds the name of each stack that has a sandbox: the first thing made, and the last removed. */
int leftovers_list(const struct host *host, struct strings *names, struct error *err);
