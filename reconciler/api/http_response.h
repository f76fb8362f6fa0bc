/* A response whose body is all there, and the headers that every response has. */
#pragma once

#include <microhttpd.h>

#include "api/messages.h"
#include "base/buffer.h"

struct http_response {
	unsigned status; /* 0 until there is a response */
	char *type;	 /* NULL without a body */
	struct buffer body;
	struct pairs headers; /* any further ones */
};

void http_response_release(struct http_response *response);

/* Takes the payload of a MESSAGE_ANSWER. */
void http_response_set_answer(struct http_response *response, struct api_message *answer);
/* For a refusal that paddock-api makes itself. */
void http_response_set_refusal(struct http_response *response, unsigned status, const char *text);

/* Gives it to the library, which takes the body. */
enum MHD_Result http_response_send(struct http_response *response, struct MHD_Connection *http);
/* The same for one that was made with the library, which it takes. */
enum MHD_Result http_response_queue(struct MHD_Response *made, unsigned status,
				    struct MHD_Connection *http);
