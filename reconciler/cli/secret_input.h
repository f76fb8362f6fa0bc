/* What `secret set` and `secret encrypt` share: the operands STACK NAME, and reading the value. */
#pragma once

#include "base/buffer.h"
#include "cli/cli.h"

/*
 * Checks the operands, and then reads all of the standard input. On a terminal it prompts, and
 * reads one line without showing it.
 */
int secret_input_read(const struct invocation *cli, struct buffer *contents, struct error *err);
