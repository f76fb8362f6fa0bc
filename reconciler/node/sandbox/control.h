/*
 * What `control: true` adds to a sandbox: the paddock command, and a directory that
 * it takes for a data directory. All that is in there is the stacks' API socket.
 * Since the directory is mounted and not the socket, a restarted reconciler is found.
 */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"

#define CONTROL_DIRECTORY "/run/paddock/control"

/* Installs the running program and makes the mount point. The caller has entered the host. */
int control_prepare(const struct host *host, const char *root, struct error *err);
/* Extends PATH and sets PADDOCK_DATA_DIR, if the stack has `control`. */
void control_environment(const struct record *record, struct pairs *env);
