/* Asks whether a service answers on its port, from inside its network and without blocking. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* Where a probe connects. A service's name and its published port lead there too. */
#define PROBE_ADDRESS "127.0.0.1"

struct probe;

/* Returns a non-blocking TCP socket in the network namespace of that descriptor, or -1. */
int probe_socket_in(int network, int family, struct error *err);

/*
 * Probes the port in the network of process `pid`, or with 0 in the caller's. It passes on a
 * connection or, with a path, on a status of 2xx or 3xx. An attempt fails after `patience_ms`.
 */
struct probe *probe_new(pid_t pid, unsigned port, const char *http_path, int64_t patience_ms);
void probe_free(struct probe *probe);
DEFINE_OWNED(probe)

/*
 * Does what it can without waiting. Call it until `passed` is set; after a failed attempt it starts
 * another.
 */
int probe_advance(struct probe *probe, bool *passed, struct error *err);
/* Why it has not passed, such as "GET / gets no answer". It quotes no output. */
const char *probe_failure(const struct probe *probe);
/* For a probe that has not passed: one of its attempts is over. */
bool probe_has_failed(const struct probe *probe);
bool probe_has_connected(const struct probe *probe);
