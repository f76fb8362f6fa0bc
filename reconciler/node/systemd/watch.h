/* Keeps a `struct observed` current from an event loop, without ever waiting. */
#pragma once

#include <systemd/sd-event.h>

#include "model/observed.h"
#include "node/systemd/host.h"

struct watch;

/*
 * Called when a stack's state is in anew; with NULL, when all are, or when the host is lost.
 * Only in that last case may it free the watch.
 */
typedef void watch_handler(const char *stack, void *context);

int watch_new(struct host *host, sd_event *loop, watch_handler *changed, void *context,
	      struct watch **out, struct error *err);
/* Before the host is freed. */
void watch_free(struct watch *watch);

const struct observed *watch_observed(const struct watch *watch);
/* Makes a stack (NULL: everything) stale until systemd has answered a question asked after now. */
void watch_refresh(struct watch *watch, const char *stack);
/* While an executor works on a stack, it is asked about less often. Afterwards it is refreshed. */
void watch_set_busy(struct watch *watch, const char *stack, bool busy);
/* The connection is gone for good: free the watch and the host, and start again. */
bool watch_lost(const struct watch *watch);
