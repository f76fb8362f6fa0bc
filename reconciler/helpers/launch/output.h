/*
 * A unit's output is a socket of the journal's, and a socket cannot be opened as
 * /dev/stdout. So the command gets a pipe, and a relay copies that to the socket.
 */
#pragma once

#include "base/error.h"
#include "helpers/launch/log_cap.h"

/*
 * Does nothing unless standard output is the journal. The relay is no child of the
 * caller's, ignores every signal that it can, and ends when the pipe's last writer has.
 * It applies the log cap.
 */
int output_redirect(struct log_terms terms, struct error *err);
