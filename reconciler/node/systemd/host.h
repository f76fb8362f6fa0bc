/*
 * The systemd that runs the stacks: the machine's own where it is PID 1, or else
 * the embedded host, a private one in its own PID, mount and cgroup namespaces.
 * Either outlives the reconciler. Past this header the two look the same.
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
/* Closes the connection; the host goes on. */
void host_free(struct host *host);
DEFINE_OWNED(host)

/*
 * Moves the caller into the manager's mount and PID namespaces, where its paths,
 * pids and mounts are the manager's. For that it may fork: the call returns in
 * the child, which dies with the original; the original passes on signals, waits
 * and exits as the child does. The working directory becomes "/", and host_bus()
 * a new connection. An embedded host has its own /run and /var/log, and of the
 * machine's mounts only the system's and the data directory's: read others first.
 */
int host_enter(struct host *host, struct error *err);
/* host_connect() and that, in one. */
int host_connect_inside(const char *data_dir, struct host **out, struct error *err);

sd_bus *host_bus(struct host *host);
const struct host_state *host_state_of(const struct host *host);
const char *host_data_dir(const struct host *host);
/* "system" or "embedded". */
const char *host_kind_name(const struct host *host);
/* Differs whenever the manager has lost its units: after a reboot, or a host_stop(). */
const char *host_boot_id(const struct host *host);
/* As the manager sees it. What it holds is safe from a rebuild or an upgrade half done. */
const char *host_helper_directory(const struct host *host);
/* A path of the manager's as the caller reaches it, for the caller to free. */
char *host_path(const struct host *host, const char *path);
/* True if the caller is in the manager's namespace of that kind: "pid" or "mnt". */
bool host_shares_namespace(const struct host *host, const char *kind);
/* Returns a non-blocking stream to the socket at a path of the manager's, or -1 with errno set. */
int host_dial(const struct host *host, const char *path);
