/*
 * Relays a command's output to the journal. systemd gives a unit a socket for its output, and a
 * socket cannot be opened as /dev/stdout. So the command gets a pipe, and a relay process copies
 * that to the socket.
 */
#pragma once

#include "base/error.h"
#include "helpers/launch/log_cap.h"

/*
 * Starts the relay, which applies the log cap. It does nothing unless standard output is the
 * journal. The relay ignores every signal that it can, and ends when the pipe's last writer has
 * closed it.
 */
int output_redirect(struct log_cap_options options, struct error *err);
