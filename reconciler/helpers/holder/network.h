/* The settings of a sandbox's network, which has only a loopback interface. */
#pragma once

#include "base/error.h"

/* Fails, and changes nothing, if the caller is in the manager's network. */
int network_set_up(struct error *err);
/* Lets any user bind any port. The caller's /proc/sys must be writable. */
int network_open_low_ports(struct error *err);
