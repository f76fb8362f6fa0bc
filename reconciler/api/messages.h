/*
 * What the reconciler and a paddock-api process say to each other.
 *
 * paddock-api speaks HTTP and TLS, and decides nothing. For each HTTP request, which is named a
 * call here, it asks the reconciler twice: whether to read the body, and what to answer.
 *
 *	paddock-api			reconciler
 *	HEAD   ------------------------>  finds the route and the caller
 *	       <------------------------  ADMIT, or an ANSWER that refuses
 *	BODY   ------------------------>  runs the route's handler
 *	       <------------------------  ANSWER
 *	END    ------------------------>
 *
 * A call that asks for an upgrade may get STREAM with a socket before its ANSWER. paddock-api then
 * carries that socket's bytes (api/stream.h) until either side ends, or the ANSWER aborts it.
 *
 * If ADMIT says that a call is relayed, its BODY is empty. STREAM then brings a socket to the
 * process that reads the real body and gives the response (api/relay.h).
 *
 * For the front's check, BODY and ANSWER are not the request's and the response's own, but a visit
 * and a verdict (api/front/protocol.h).
 *
 * A GET without a body sends BODY straight after HEAD, and so takes one round trip.
 * The reconciler trusts no message: strangers may have taken the process over.
 */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

/* Where a connection has come in. Each entrance has a process of its own. */
enum entrance {
	ENTRANCE_ROOT,	 /* the data directory's socket, if the kernel says that the peer is root */
	ENTRANCE_SOCKET, /* that socket, for every other user */
	ENTRANCE_CONTROL, /* the socket that stacks with `control: true` have */
	ENTRANCE_TCP,	  /* the address of `listen` */
};

enum { ENTRANCE_COUNT = ENTRANCE_TCP + 1 };

/* One of these is the argument of paddock-api. */
extern const char *const entrance_names[ENTRANCE_COUNT];

enum {
	CONNECTIONS_MAX = 2048, /* at one entrance */
	/*
	 * The library's memory for one connection, which bounds a request's headers. A check needs
	 * more: it has an application's cookies, and the library keeps those twice.
	 */
	HEADER_MEMORY = 32 << 10,
	SOCKET_HEADER_MEMORY = 128 << 10,
	BODY_MAX = 2 << 20,
	/* A parsed value takes up to 80 times its text, so a bound on bytes is not enough. */
	JSON_VALUES_MAX = 20000,
};

/* Each comment gives the message's id, its {fields}, and what else comes with it. */
enum api_message_kind {
	/* From the reconciler. */
	MESSAGE_SETUP,	    /* comes first; for TCP, the listening socket and {certificate, key} */
	MESSAGE_CONNECTION, /* connection {uid}; the accepted Unix socket */
	/*
	 * call {body_max, identified, relayed}; for a webhook {secret_sizes}, and the secrets as
	 * payload
	 */
	MESSAGE_ADMIT,
	MESSAGE_ANSWER, /* call {status, type, body_max}; the response's body as payload */
	MESSAGE_STREAM, /* call; the socket whose bytes the client is to get */
	MESSAGE_PING,

	/* From paddock-api. */
	MESSAGE_HEAD, /* call {connection, method, path, authorization, upgrade} */
	/*
	 * call {problem} or, for a webhook, {signed, opening, repository}; the body or the query as
	 * payload
	 */
	MESSAGE_BODY,
	MESSAGE_HANGUP, /* call; the client has stopped waiting for the answer */
	MESSAGE_END,	/* call; the last message about it */
	MESSAGE_CLOSED, /* connection */
	MESSAGE_PONG,	/* answers MESSAGE_SETUP and MESSAGE_PING */
};

struct api_message {
	enum api_message_kind kind;
	uint64_t id;	       /* the number of a connection or of a call */
	json_t *fields;	       /* an object, or NULL */
	struct buffer payload; /* bytes that the channel does not parse */
	int fd;		       /* 0 is none */
};

void api_message_release(struct api_message *message);

/* As json_parse(), but refuses more than JSON_VALUES_MAX values before it builds any. */
int api_parse_json(const char *bytes, size_t size, json_t **out, struct error *err);
/* The body of a response that refuses, for the caller to free. `place` and `hint` may be NULL. */
char *api_format_refusal(const char *text, const char *place, const char *hint);
