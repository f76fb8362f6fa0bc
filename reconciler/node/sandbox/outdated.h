/*
 * Stacks that an earlier Paddock has started, with a sandbox that systemd makes for each unit. They
 * run on after an upgrade, until an action stops each and starts it again in a sandbox of today's.
 */
#pragma once

#include "node/systemd/host.h"

/*
 * Gives each of their units its own copy of the settings that it has from files which all units
 * share. systemd can thus go on restarting it. Call this before those files are replaced.
 */
int outdated_units_keep(const struct host *host, struct error *err);
