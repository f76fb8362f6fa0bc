/* Getting the systemd that will run a data directory's stacks, and making it ready for them. */
#pragma once

#include "node/systemd/host.h"
#include "spec/host/config.h"

/*
 * Adopts the data directory's running host, or else claims the machine's systemd or boots the
 * embedded one. Then installs the unit templates and the helper programs in it. This can take
 * minutes.
 */
int host_start(const char *data_dir, enum runtime_kind kind, struct host **out, struct error *err);
