/*
 * Keeps a `struct observed`, which says what runs, up to date from an event loop. It never waits
 * for systemd.
 */
#pragma once

#include <systemd/sd-event.h>

#include "model/observed.h"
#include "node/systemd/host.h"

struct observer;

/*
 * Called when a stack's state has been read again. `stack` is NULL if that goes for all stacks, or
 * if the connection is lost. Only in that last case may the handler free the observer.
 */
typedef void observer_handler(const char *stack, void *context);
/* Adds what systemd does not know to what it has just said about a stack. */
typedef void observer_supplement(const char *stack, struct observed_stack *seen, void *context);

/* `supplement` may be NULL. */
int observer_new(struct host *host, sd_event *loop, observer_supplement *supplement,
		 observer_handler *changed, void *context, struct observer **out,
		 struct error *err);
/* Call this before the host is freed. */
void observer_free(struct observer *observer);

const struct observed *observer_observed(const struct observer *observer);
/* Makes a stack (NULL: everything) stale until systemd has answered a question asked after now. */
void observer_refresh(struct observer *observer, const char *stack);
/* While an order works on a stack, it is asked about less often. Afterwards it is refreshed. */
void observer_set_busy(struct observer *observer, const char *stack, bool busy);
/* True once the connection is lost. The observer and the host must then be replaced. */
bool observer_lost(const struct observer *observer);
