/* The worker that makes a socket inside a stack's network, for `paddock forward`. */
#pragma once

#include "base/json.h"

/*
 * Takes {data_dir, stack, port}, and passes a non-blocking socket that has begun to connect to
 * that port. It does not wait for the connection, so a service that accepts none delays no other.
 */
int port_socket_handle(const json_t *arguments, json_t **result, struct error *err);
