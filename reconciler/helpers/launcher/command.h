/* Starting the command, once the launcher is confined. */
#pragma once

#include "base/launch.h"

/*
 * Closes all but the standard descriptors, and either the sockets that systemd has passed to a
 * forwarder or LAUNCH_START_FD.
 */
int command_close_descriptors(struct error *err);
/* Forks and executes it, with `output` as its output unless that is -1. Returns its pid, or -1. */
pid_t command_start(const struct launch *launch, int output, struct error *err);
/* Turns a status from waitpid() into the one that a shell gives. */
int command_exit_status(int status);
/* Prints an error of the launcher's where the command's errors go, and on LAUNCH_START_FD. */
void command_complain(const struct error *err);
