/*
 * The launcher stays as the command's parent, and ends with the command's own status or signal.
 * Handing the command over to systemd instead would lose the status of one that fails at once.
 */
#pragma once

#include "base/launch.h"
#include "helpers/launcher/log_cap.h"
#include "helpers/launcher/unit.h"

/* Returns a socket for sd_notify(3), or -1 if systemd has not started the launcher. */
int supervise_connect_to_manager(void);
/* Starts the command, and looks after it until it ends. Returns only if it cannot be started. */
int supervise(const struct launch *launch, struct unit *unit, struct log_cap_options log,
	      int manager, struct error *err);
