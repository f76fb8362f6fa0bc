/* The worker that makes a socket inside a stack's network, for `paddock forward`. */
#pragma once

#include "base/json.h"

/*
 * Takes {data_dir, stack, port, user, declared}, and passes a non-blocking socket that has begun to
 * connect. It does not wait for the connection, so a service that accepts none delays no other.
 *
 * Unless `user` is 0, it connects to the address on which a process of that user's stack listens.
 * Failing that, a port that the spec has `declared` is reached at 127.0.0.1, and others are
 * refused.
 */
int port_socket_handle(const json_t *arguments, json_t **result, struct error *err);
