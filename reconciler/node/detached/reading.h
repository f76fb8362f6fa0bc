/* The worker that reads a part of a detached command's output. */
#pragma once

#include "base/json.h"

/*
 * Takes {data_dir, id, offset, limit, wait_s}, and gives what GET /commands/output does. It waits
 * up to `wait_s` while the command runs and has printed nothing past the offset.
 */
int detached_read_handle(const json_t *arguments, json_t **result, struct error *err);
