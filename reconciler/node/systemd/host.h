/*
 * The systemd that runs the stacks: the machine's own where it is PID 1, or else
 * the embedded host, a private one in its own PID, mount and cgroup namespaces.
 * Either outlives the reconciler. Past this header the two look the same.
 */
#pragma once

#include <systemd/sd-bus.h>

#include "base/error.h"
#include "spec/host/config.h"

/* Where units and their drop-ins go, as the manager sees it. */
#define HOST_UNIT_DIRECTORY "/run/systemd/system"
/* Where user and group records go, likewise. */
#define HOST_USER_DIRECTORY "/run/userdb"
/* The host's own files, likewise, and the installed helper programs. */
#define HOST_RUN_DIRECTORY "/run/paddock-host"
#define HOST_HELPER_DIRECTORY HOST_RUN_DIRECTORY "/libexec"

struct host;

/*
 * For the reconciler: adopts the data directory's running host or boots one,
 * and installs the unit templates and the helper programs in it.
 */
int host_start(const char *data_dir, enum runtime_kind kind, struct host **out, struct error *err);
/* For everyone else. A host that is not running is FAULT_MISSING. */
int host_connect(const char *data_dir, struct host **out, struct error *err);
/* Closes the connection; the host goes on. */
void host_free(struct host *host);
DEFINE_OWNED(host)

/*
 * Stops every stack and leaves no process, unit, mount, cgroup or user record,
 * only data. Succeeds if nothing runs, and clears up after a host that died.
 */
int host_stop(const char *data_dir, struct error *err);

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
const char *host_data_dir(const struct host *host);
/* "system" or "embedded". */
const char *host_kind_name(const struct host *host);
/* Differs whenever the manager has lost its units: after a reboot, or a host_stop(). */
const char *host_boot_id(const struct host *host);
/* As the manager sees it. What it holds is safe from a rebuild or an upgrade half done. */
const char *host_helper_directory(const struct host *host);
/* A path of the manager's as the caller reaches it, for the caller to free. */
char *host_path(const struct host *host, const char *path);
