/*
 * `paddock exec` where no stream can be had: the input is read first, and the output comes at the
 * end. That is so behind a proxy that passes no upgrade on, and with an older reconciler.
 */
#pragma once

#include "base/json.h"
#include "cli/cli.h"

/* Adds standard input to the request, and posts it. Returns the status to exit with, or -1. */
int exec_buffered_run(const struct invocation *cli, json_t *request, struct error *err);
