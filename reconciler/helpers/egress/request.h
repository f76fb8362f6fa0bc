/*
 * Parses a client's request to the proxy, and rewrites the HTTP heads that are passed on in each
 * direction. Nothing here does I/O.
 */
#pragma once

#include "base/buffer.h"
#include "helpers/egress/destination.h"
#include "net/body.h"

struct request {
	bool tunnel; /* CONNECT */
	struct destination destination;
	struct body body;
};

/*
 * Reads a whole head and, for plain HTTP, adds the head that the server is to get.
 * Returns NULL, or what is wrong with the request.
 */
const char *request_parse(const char *bytes, size_t size, struct request *request,
			  struct buffer *forward);

/*
 * Reads a whole head of the server's, and adds the one that the client is to get. Returns the
 * status, or 0 if it is malformed. After one below 200 comes another head.
 */
unsigned request_forward_answer(const char *bytes, size_t size, struct buffer *forward);
