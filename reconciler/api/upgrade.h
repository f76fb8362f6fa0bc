/*
 * Takes a suspended connection over from libmicrohttpd: it sends the response 101, and then runs a
 * stream (api/stream.h) on it.
 *
 * The library has upgrades of its own. But with TLS and epoll, those of 0.9.75 stall in the middle
 * of a large transfer until some other event comes.
 */
#pragma once

#include <microhttpd.h>

#include "api/stream.h"

struct upgrade;

/*
 * Takes the socket whose bytes are to be carried, also if it fails. After `ended`, the connection
 * is only fit to be closed.
 */
int upgrade_new(sd_event *events, struct MHD_Connection *http, int socket, stream_ending *ended,
		void *context, struct upgrade **out, struct error *err);
void upgrade_free(struct upgrade *upgrade);
DEFINE_OWNED(upgrade)

/* As stream_abort(). */
void upgrade_abort(struct upgrade *upgrade, const char *refusal);
