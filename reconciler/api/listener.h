/*
 * HTTP on one listening socket, from the daemon's own loop. Each listener has
 * its own connections to give out, so a crowd at one does not starve another.
 */
#pragma once

#include "api/connection_limits.h"
#include "api/mhd.h"
#include "api/tcp.h"
#include "routes/caller.h"

struct listener {
	struct daemon *daemon;
	enum door door;
	struct MHD_Daemon *http;
	sd_event_source *ready;
	struct alarm due; /* runs the library */
	struct crowd crowd;
};

/* Takes the socket. `tls` may be NULL, and must otherwise outlive the listener. */
int listener_new(struct daemon *daemon, int fd, enum door door, const struct tls *tls,
		 struct listener **out, struct error *err);
void listener_free(struct listener *listener);
DEFINE_OWNED(listener)

int listener_socket_of(struct MHD_Connection *connection);
/* On TCP, or if the kernel will not say, it is a user who does not exist. */
struct ucred listener_peer_of(const struct listener *listener, struct MHD_Connection *connection);
