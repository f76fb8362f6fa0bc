/*
 * Requests and connections to PADDOCK_URL, with TLS if the URL asks for that. Linking libcurl would
 * slow the start of every command, so it is loaded when it is first needed.
 */
#pragma once

#include "api/stream.h"
#include "base/buffer.h"
#include "base/strings.h"

struct curl_request {
	const char *method, *url;
	const struct strings *headers; /* "Name: value" */
	const char *body;	       /* or NULL */
	size_t reply_max;
	bool has_time_limit;
	/* Called at least once a second until the reply has come; or NULL. */
	void (*waiting)(const void *context);
	const void *context;
};

/* Loads the library. Processes that are forked afterwards need not do it again. */
int curl_connection_prepare(struct error *err);
/* Waits for the reply, on a connection of its own. An HTTP error status is no failure. */
int curl_connection_ask(const struct curl_request *request, long *status, struct buffer *body,
			struct error *err);
/* Opens a connection that stays open, and blocks until it is made. */
int curl_connection_open(const char *url, struct carrier *carrier, struct error *err);
void curl_connection_close(struct carrier *carrier);
