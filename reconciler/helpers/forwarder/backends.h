/*
 * The instances that a forwarder sends connections to, as the service's route and their own files
 * describe them (supervision/traffic.h).
 */
#pragma once

#include "supervision/instance_file.h"
#include "supervision/route.h"

struct backend {
	char *name; /* NULL once its file has been removed, or replaced for a new instance */
	int file;
	struct instance_status state;
	unsigned port; /* as in struct backends */
	bool is_link;  /* it is the socket file of a link, and has no name, file or state */
	size_t connections;
	bool needed;		  /* for backends_release_unneeded() */
	int64_t refused_until_ms; /* it is left alone until then, since it has refused a connection
				   */
};

struct backends {
	char *route_path;
	bool internal; /* the clients are inside the stack */
	unsigned port; /* the one to connect to; 0 for that in each instance's file */
	struct route route;
	struct backend **items;
	size_t count;
	size_t turn;	      /* goes round the instances */
	struct backend *link; /* takes the place of the instances; or NULL */
};

/* Sends all connections to the socket file of a link. Each may wait that long for it. */
void backends_use_link(struct backends *backends, int64_t hold_s);
/* Reads the route and the instances' files again. */
void backends_refresh(struct backends *backends);
/*
 * Chooses a ready instance for a client's connection, and keeps it from stopping until
 * backend_leave(). Returns NULL if there is none.
 */
struct backend *backends_choose(struct backends *backends, int client);
void backend_leave(struct backend *backend);
/* Leaves the instance alone for a moment, since it has refused a connection. */
void backend_note_refusal(struct backend *backend);

/* The instance gets no more connections: it is stopping, unhealthy or no longer in the route. */
bool backends_is_retired(const struct backends *backends, const struct backend *backend);
/* Some instance of the route takes connections. */
bool backends_have_any_ready(const struct backends *backends);
/* Lets each retired instance stop, unless `needed` is set for it. Then it clears `needed`. */
void backends_release_unneeded(struct backends *backends);
