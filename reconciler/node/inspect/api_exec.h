/* The worker that runs a command in a stack for a caller of the API, and collects its output. */
#pragma once

#include "base/json.h"

/*
 * Takes {data_dir, record, timeout_s, command: {argv, service, stdin}}. It returns in a fork: see
 * lifeline.h.
 */
int api_exec_handle(const json_t *arguments, json_t **result, struct error *err);
