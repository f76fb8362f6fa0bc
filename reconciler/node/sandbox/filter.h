/*
 * The system call filters of sandboxes. They are compiled once, when Paddock starts, and the
 * launcher only loads them. A temporary stack's differs in allowing debuggers, and that of a
 * Dockerfile's build in allowing mounts.
 */
#pragma once

#include "node/systemd/host.h"

#define FILTER_PLAIN HOST_HELPER_DIRECTORY "/filter"
#define FILTER_FOR_DEBUGGERS HOST_HELPER_DIRECTORY "/filter-for-debuggers"
#define FILTER_FOR_MOUNTS HOST_HELPER_DIRECTORY "/filter-for-mounts"

/* Writes them all. The caller need not have entered the host. */
int filters_install(const struct host *host, struct error *err);
