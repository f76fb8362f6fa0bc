/*
 * Decides, in the reconciler, when a worker looks after Caddy's unit: at the start, whenever
 * systemd reports a change of it, after a failure, and now and then for a renewed wildcard
 * certificate. It never waits for systemd.
 */
#pragma once

#include "loop/loop.h"
#include "node/systemd/host.h"
#include "spec/host/config.h"

/* The path and the config must outlive it. It does nothing until it has begun and has a host. */
struct caddy_keeper *caddy_keeper_new(struct loop *loop, const char *data_dir,
				      const struct config *config);
/* Caddy goes on running. */
void caddy_keeper_free(struct caddy_keeper *keeper);
/* Further calls do nothing. */
void caddy_keeper_begin(struct caddy_keeper *keeper);
/* The host's bus must be on the event loop. Pass NULL before the host is freed. */
void caddy_keeper_set_host(struct caddy_keeper *keeper, struct host *host);
/* Has a worker look now if Caddy has failed, or may have. */
void caddy_keeper_hurry(struct caddy_keeper *keeper);
/* Caddy listens or its failure is known, as of the last new host or hurry; or nothing can be done.
 */
bool caddy_keeper_is_settled(const struct caddy_keeper *keeper);
/* That of the last worker, or NULL. The loop is woken when it may have changed. */
const struct error *caddy_keeper_failure(const struct caddy_keeper *keeper);
