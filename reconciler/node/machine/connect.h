/*
 * The request with which the reconciler has a worker make systemd ready for its stacks. That can
 * take minutes, so the loop does none of it, and only opens a connection afterwards.
 */
#pragma once

#include "base/json.h"
#include "spec/host/config.h"

#define CONNECT_REQUEST "connect"

json_t *connect_arguments(const char *data_dir, const struct config *config);
/*
 * The worker's side. It runs host_start(), applies the caps of all stacks together, and has the
 * stacks stop in order when the machine shuts down. An embedded host outlives the worker.
 */
int connect_handle(const json_t *arguments, json_t **result, struct error *err);
