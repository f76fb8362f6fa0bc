/*
 * The directories of the host's /etc that a sandbox sees, read-only.
 *
 * To make a mount read-only, systemd reads the whole table of mounts twice, at every start. But
 * a bind of what is read-only stays so. Hence the view, where each is mounted read-only once.
 */
#pragma once

#include "node/systemd/definition.h"

/* In the manager's mount namespace. If it fails, starts are only slower. */
void shared_etc_make_view(void);
/* Has each directory mounted in its own place. */
void shared_etc_bind(const struct host *host, struct definition *definition);
