/* Booting the embedded host: systemd as PID 1 of new namespaces, as a guest of the machine. */
#pragma once

#include "node/embedded/hierarchies.h"
#include "node/systemd/host_state.h"

#define SYSTEMD_DIRECTORY "/lib/systemd"

/*
 * Fills in and saves the state, whose data directory and boot id are given, and
 * returns once systemd has been executed. It shares no session, descriptor or
 * parent with the caller. After a failure, what the saved state names is left.
 *
 * `lock` is from host_lock(). The boot goes on if the caller is killed, and holds the lock until
 * systemd is executed, so that a host_stop() which follows the kill finds what it must remove.
 */
int embedded_boot(struct host_state *state, int lock, struct error *err);
