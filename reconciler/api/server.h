/* The API: on the data directory's socket, the stacks' socket, and the address of `listen`. */
#pragma once

#include "daemon/daemon.h"

struct server;

/* Call it first. Finds what faults it can, as in the host's file, before anything is started. */
int server_check(const struct config *config, struct error *err);

int server_new(struct daemon *daemon, struct server **out, struct error *err);
/* Every request must have had its reply: free it after daemon_run(). */
void server_free(struct server *server);
DEFINE_OWNED(server)
