/*
 * Keeps the paddock-api process of one entrance running. A process that dies, hangs or breaks the
 * protocol is replaced, and the calls that it had under way count as abandoned.
 */
#pragma once

#include <sys/socket.h>

#include "api/messages.h"
#include "routes/parts.h"
#include "routes/tcp.h"

/* Starts no process yet. `tcp` is only for ENTRANCE_TCP, and must outlive the result. */
struct api_process *api_process_new(const struct route_parts *parts, enum entrance entrance,
				    const struct tcp *tcp);
/* Gives the process a moment to send the answers that it has been given, and ends it. */
void api_process_free(struct api_process *process);

/* For the time before the loop runs: starts the process, and blocks until it serves. */
int api_process_start(struct api_process *process, struct error *err);
/* Takes an accepted Unix socket for the process, which is started if it does not run. */
void api_process_add_connection(struct api_process *process, int fd, const struct ucred *peer);
