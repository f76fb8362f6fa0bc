/*
 * The reconciler's end of the socket whose bytes paddock-api relays to one listener (api/relay.h).
 * It never blocks, and nothing can be sent to it.
 */
#pragma once

#include <systemd/sd-event.h>

#include "base/buffer.h"
#include "base/error.h"

struct event_socket;

/*
 * Begins the response, and gives the socket for paddock-api. `closed` is called from the loop once
 * that process has closed it, and must free it.
 */
int event_socket_new(sd_event *events, void (*closed)(void *context), void *context,
		     struct event_socket **out, int *far_end, struct error *err);
/* What the socket has had no room for is lost. */
void event_socket_free(struct event_socket *socket);

void event_socket_send(struct event_socket *socket, const struct buffer *bytes);
/* Some of what was sent still waits for room in the socket. */
bool event_socket_is_behind(const struct event_socket *socket);
/* The time since the socket last took any bytes. */
int64_t event_socket_quiet_ms(const struct event_socket *socket);
/* Blocks until paddock-api has read what is in the socket, or until the deadline. */
void event_socket_linger(const struct event_socket *socket, int64_t deadline_ms);
