/* Booting the embedded host, which is a systemd that runs as PID 1 of new namespaces. */
#pragma once

#include "node/embedded/hierarchies.h"
#include "node/systemd/host_state.h"

#define SYSTEMD_DIRECTORY "/lib/systemd"

/*
 * Boots the host, and returns once systemd has been executed. The caller sets the state's data
 * directory and boot id; this fills in the rest and saves it. The manager shares no session,
 * descriptor or parent with the caller, and so outlives it. After a failure, call host_clear().
 *
 * `lock` is from host_lock(). The boot goes on if the caller is killed, and holds the lock until
 * systemd is executed, so that a host_stop() which follows the kill finds what it must remove.
 */
int embedded_boot(struct host_state *state, int lock, struct error *err);
