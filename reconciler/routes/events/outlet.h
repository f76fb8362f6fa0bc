/*
 * The reconciler's end of the socket whose bytes paddock-api relays to one listener (api/relay.h).
 * It never blocks, and nothing can be sent to it.
 */
#pragma once

#include <systemd/sd-event.h>

#include "base/buffer.h"
#include "base/error.h"

struct outlet;

/*
 * Begins the response, and gives the socket for paddock-api. `closed` is called from the loop once
 * that process has closed it, and must free the outlet.
 */
int outlet_new(sd_event *events, void (*closed)(void *context), void *context, struct outlet **out,
	       int *far_end, struct error *err);
/* What the socket has had no room for is lost. */
void outlet_free(struct outlet *outlet);

void outlet_send(struct outlet *outlet, const struct buffer *bytes);
/* Some of what was sent still waits for room in the socket. */
bool outlet_is_behind(const struct outlet *outlet);
/* The time since the socket last took any bytes. */
int64_t outlet_quiet_ms(const struct outlet *outlet);
/* Blocks until paddock-api has read what is in the socket, or until the deadline. */
void outlet_linger(const struct outlet *outlet, int64_t deadline_ms);
