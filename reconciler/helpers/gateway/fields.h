/* Chooses the header fields that pass a gateway, in each direction. Nothing here does I/O. */
#pragma once

#include <stdint.h>

#include "net/head.h"
#include "supervision/gateway_route.h"

/* The length of a body that is sent in chunks, and that of a request without a body. */
enum { BODY_CHUNKED = -1, BODY_NONE = -2 };

/* Gives the length of the message's body, or one of the two values above. */
int fields_body_length(const struct head *head, int64_t *length, struct error *err);

/* False for a field of that head which is only meant for one connection. */
bool fields_is_end_to_end(const struct head *head, const char *name);

/* Adds the fields for the server, the secret's among them, as libcurl takes them. */
void fields_for_server(const struct head *request, const struct gateway_route *route,
		       struct strings *lines);

/* Refuses a reply whose body is compressed, since the secret could not be found in it. */
int fields_check_reply(const struct head *reply, struct error *err);
