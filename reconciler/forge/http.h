/* One HTTP request at a time, with TLS verified, a time limit, and a bound on the reply. */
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
	const char *ca_file; /* trusted beside the machine's directory of authorities; or NULL */
	bool sanitized;	     /* the reply's body is JSON that goes through forge/sanitizer.h */
};

struct http_reply {
	long status;
	struct pairs headers; /* by names in lower case */
	struct buffer body;
	char *redirect; /* the whole URL that it points to, or NULL; it is never followed here */
};

int http_open(struct http **out, struct error *err);
void http_free(struct http *http);

/* Any status is a success. What the reply held before is released. */
int http_send(struct http *http, const struct http_request *request, struct http_reply *reply,
	      struct error *err);
void http_reply_release(struct http_reply *reply);

/* The query, without its '?', of the rel="next" in a Link header. NULL if there is none. */
char *http_next_query(const char *link);
