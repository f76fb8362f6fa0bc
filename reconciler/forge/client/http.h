/* An HTTP client for JSON. It verifies TLS, and bounds the time and the size of each reply. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "base/strings.h"

enum http_status {
	HTTP_NOT_MODIFIED = 304,
	HTTP_UNAUTHORIZED = 401,
	HTTP_FORBIDDEN = 403,
	HTTP_NOT_FOUND = 404,
	HTTP_METHOD_NOT_ALLOWED = 405,
	HTTP_UNPROCESSABLE = 422,
	HTTP_TOO_MANY_REQUESTS = 429,
};

/* Keeps its connections open from one request to the next. */
struct http;

struct http_request {
	const char *method, *url;
	const struct strings *headers; /* "Name: value" */
	const char *body;	       /* or NULL */
	bool url_is_secret;	       /* an error then names not even its host */
};

struct http_reply {
	long status;
	struct pairs headers; /* by names in lower case */
	struct buffer body;   /* as forge/client/sanitizer.h has rewritten it */
	char *redirect; /* the whole URL that it points to, or NULL; it is never followed here */
};

/* Reads the machine's bundle of CA certificates. Call it as root, in case only root may. */
void http_load_ca_bundle(void);

int http_open(struct http **out, struct error *err);
void http_free(struct http *http);

/* Any status is a success. What the reply held before is released. */
int http_send(struct http *http, const struct http_request *request, struct http_reply *reply,
	      struct error *err);
void http_reply_release(struct http_reply *reply);

/* The query, without its '?', of the rel="next" in a Link header. NULL if there is none. */
char *http_next_query(const char *link);
