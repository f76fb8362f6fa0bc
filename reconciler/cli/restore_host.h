/* `paddock backup restore --host`, which works without a reconciler. */
#pragma once

#include "cli/cli.h"

/* `id` names the backup, or is NULL for the newest. */
int restore_host(const struct invocation *cli, const char *id, struct error *err);
