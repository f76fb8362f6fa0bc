/*
 * The API's listening sockets: the data directory's, the stacks', and the address of `listen`.
 *
 * The reconciler reads no byte from a client. It accepts on the two Unix sockets, asks the kernel
 * who has connected, and passes the connection to the paddock-api process for that kind of caller.
 * So no process that reads a stranger's bytes holds a connection with root's rights.
 */
#pragma once

#include "routes/parts.h"

struct server;

/* Finds the faults of the host's file that concern the API, before anything is started. */
int server_check(const struct config *config, struct error *err);

/*
 * `parts` must outlive the server, and gains its `forwards`. Only its loop and its setup are used
 * before the loop runs.
 */
int server_new(struct route_parts *parts, struct server **out, struct error *err);
/* Call it after the other parts have answered whoever waits, so that those answers are sent. */
void server_free(struct server *server);
DEFINE_OWNED(server)
