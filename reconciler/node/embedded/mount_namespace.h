/*
 * The mount namespace of the embedded host. It has the machine's root file system and the data
 * directory at their usual paths. Whatever a booting systemd would change or obey is made read-only
 * or replaced, and mounts that it does not need are unmounted.
 */
#pragma once

#include "node/embedded/hierarchies.h"

/* Rearranges a new mount namespace into the embedded host's view of the machine. */
int embedded_mount(const char *data_dir, const struct hierarchies *hierarchies, struct error *err);
