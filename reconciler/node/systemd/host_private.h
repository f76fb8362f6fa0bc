/* What the files that implement host.h, and the rest of this folder, share. */
#pragma once

#include "node/systemd/host.h"
#include "node/systemd/host_state.h"

#define SYSTEMD_SERVICE "org.freedesktop.systemd1"
#define SYSTEMD_PATH "/org/freedesktop/systemd1"
#define SYSTEMD_MANAGER SYSTEMD_SERVICE ".Manager"

#define JOURNAL_CONTROL_SOCKET "/run/systemd/journal/io.systemd.journal"

/* The reply to ListUnitsByPatterns is an array of these. */
#define LISTED_UNIT "(ssssssouso)"

struct host {
	struct host_state state;
	int process; /* the manager's directory in /proc, which never comes to mean another */
	sd_bus *bus;
};

DEFINE_OWNED_AS(host_message, sd_bus_message, sd_bus_message_unref)

/* Finds the running manager without speaking to it. FAULT_MISSING if there is none. */
int host_find(const char *data_dir, struct host **out, struct error *err);
/* Finds it again, after the caller has changed namespaces. */
int host_locate(struct host *host, struct error *err);
int host_open_bus(struct host *host, struct error *err);

/* True if the caller is in the manager's namespace of that kind: "pid" or "mnt". */
bool host_shares_namespace(const struct host *host, const char *kind);
/* Calls setns() with the manager's namespace of that kind; -1 with errno set. */
int host_join_namespace(const struct host *host, const char *kind);
/* A stream connected to a socket of the manager's; -1 with errno set. */
int host_dial(const struct host *host, const char *path);

/* Calls a method of the manager and waits. `reply` may be NULL. */
int host_call(struct host *host, const char *method, sd_bus_message **reply, struct error *err,
	      const char *types, ...);

/* host_stop() for a caller that holds the lock. */
int host_clear(const char *data_dir, struct error *err);
