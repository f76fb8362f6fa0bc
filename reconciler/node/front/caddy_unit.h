/*
 * The request that makes Caddy's unit match the host's file. It is safe to repeat, and leaves a
 * Caddy that already runs with those settings alone.
 */
#pragma once

#include "spec/host/config.h"

#define CADDY_REQUEST "front"

json_t *caddy_unit_arguments(const char *data_dir, const struct config *config);
/* The handler, for paddock-node. It succeeds once Caddy listens, or is gone. */
int caddy_unit_handle(const json_t *arguments, json_t **result, struct error *err);
