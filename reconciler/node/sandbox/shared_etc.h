/*
 * The directories of the host's /etc that a sandbox sees, read-only.
 *
 * To make a mount read-only, systemd reads the whole mount table twice, at every start of a unit.
 * But a bind mount of a read-only mount is read-only too. So each directory is mounted read-only
 * once, in a place called the view, and units bind it from there.
 */
#pragma once

#include "node/systemd/definition.h"

/* Call this in the manager's mount namespace. If it fails, units only start more slowly. */
void shared_etc_make_view(void);
/* Adds the settings that mount each directory at its usual path. */
void shared_etc_bind(const struct host *host, struct definition *definition);
