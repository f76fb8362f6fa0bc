/* Keeps a `struct observed` current from an event loop, without ever waiting. */
#pragma once

#include <systemd/sd-event.h>

#include "model/observed.h"
#include "node/systemd/host.h"

struct observer;

/*
 * Called when a stack's state is in anew; with NULL, when all are, or when the host is lost.
 * Only in that last case may it free the observer.
 */
typedef void observer_handler(const char *stack, void *context);

int observer_new(struct host *host, sd_event *loop, observer_handler *changed, void *context,
		 struct observer **out, struct error *err);
/* Before the host is freed. */
void observer_free(struct observer *observer);

const struct observed *observer_observed(const struct observer *observer);
/* Makes a stack (NULL: everything) stale until systemd has answered a question asked after now. */
void observer_refresh(struct observer *observer, const char *stack);
/* While an executor works on a stack, it is asked about less often. Afterwards it is refreshed. */
void observer_set_busy(struct observer *observer, const char *stack, bool busy);
/* The connection is gone for good: free the observer and the host, and start again. */
bool observer_lost(const struct observer *observer);
