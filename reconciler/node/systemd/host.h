/*
 * The "host" is the systemd that runs the stacks, and the "manager" is its PID 1. It is either the
 * machine's own systemd, or the embedded host: a private systemd in its own PID, mount and cgroup
 * namespaces. Both outlive the reconciler. This module finds the manager and reaches into its
 * namespaces, so that other code can treat the two alike.
 */
#pragma once

#include <systemd/sd-bus.h>

#include "base/error.h"
#include "node/systemd/host_state.h"

struct host;

/* Finds the running manager without talking to it. FAULT_MISSING if there is none. */
int host_find(const char *data_dir, struct host **out, struct error *err);
/* Connects host_bus() to a manager that was found, in place of any earlier connection. */
int host_open_bus(struct host *host, struct error *err);
/* host_find() and host_open_bus() in one. None of the three waits for systemd. */
int host_connect(const char *data_dir, struct host **out, struct error *err);
/* Connects to the machine's own PID 1, which belongs to no data directory. */
int host_connect_machine(struct host **out, struct error *err);
/* Closes the connection. The host goes on running. */
void host_free(struct host *host);
DEFINE_OWNED(host)

/*
 * Moves the caller into the manager's mount and PID namespaces, so that paths, pids and mounts mean
 * the same to both. Other headers call this "entering the host".
 *
 * It may have to fork. The call then returns in the new process, which dies with the original one,
 * while the original passes signals on, waits, and exits with the same status. The working
 * directory becomes "/", and host_bus() is a new connection.
 *
 * An embedded host has its own /run and /var/log, and of the machine's mounts only those of the
 * system and of the data directory. Read any other file before entering.
 */
int host_enter(struct host *host, struct error *err);
/* host_find() and host_enter() in one. */
int host_connect_inside(const char *data_dir, struct host **out, struct error *err);

/*
 * For entering only with a subprocess. A process that is forked between the first two calls is in
 * the manager's PID namespace, and then calls the third. The first returns a descriptor for the
 * second. On failure they return -1 with errno set.
 */
int host_fork_inside_begin(const struct host *host);
void host_fork_inside_end(int own);
int host_join_mounts(const struct host *host);

sd_bus *host_bus(struct host *host);
const struct host_state *host_state_of(const struct host *host);
const char *host_data_dir(const struct host *host);
/* "system" or "embedded". */
const char *host_kind_name(const struct host *host);
/* An id that changes whenever the manager has lost its units: after a reboot, or a host_stop(). */
const char *host_boot_id(const struct host *host);
/* Turns a path as the manager sees it into one that the caller can open. The caller frees it. */
char *host_path(const struct host *host, const char *path);
/* True if the caller is in the manager's namespace of that kind: "pid" or "mnt". */
bool host_shares_namespace(const struct host *host, const char *kind);
/* Returns a non-blocking stream to the socket at a path of the manager's, or -1 with errno set. */
int host_dial(const struct host *host, const char *path);
