/*
 * One HTTP request and its response, inside paddock-api. The connection is suspended whenever the
 * exchange waits for the reconciler; api/messages.h shows when that is.
 */
#pragma once

#include <microhttpd.h>

#include "api/anonymous.h"
#include "api/channel.h"
#include "loop/alarm.h"

struct connection {
	uint64_t id; /* the reconciler's number for it; 0 on TCP */
	uid_t uid;   /* only to choose which connection may be closed to make room */
	int fd;
	bool has_asked;	  /* a request has come on it */
	bool only_checks; /* it is the front's, and has brought nothing but checks so far */
	struct MHD_Connection *http;
};

/* The exchanges that are under way, and what they share. */
struct exchanges {
	enum entrance entrance;
	sd_event *events;
	struct alarm *library_due; /* runs the library */
	struct channel *channel;
	struct anonymous anonymous;
	struct exchange **items;
	size_t count;
	uint64_t last_id;
};

/* For a connection that has just been opened. */
void exchanges_note_connection(struct exchanges *exchanges, struct connection *connection);
/*
 * For a request that is not a check, and gets no exchange. The front also passes on what strangers
 * send to the console, so its connection is an anonymous one from then on.
 */
void exchanges_note_other_request(struct exchanges *exchanges, struct connection *connection);

/* For a request whose headers have come. */
struct exchange *exchange_new(struct exchanges *exchanges, struct connection *connection,
			      const char *method, const char *path);
void exchange_free(struct exchange *exchange);

/* These two answer as the library's handler does: MHD_NO drops the connection. */
enum MHD_Result exchange_add(struct exchange *exchange, const char *piece, size_t size);
/* Call it after the headers, at the end of the body, and after each resume. */
enum MHD_Result exchange_continue(struct exchange *exchange);

/* Handles MESSAGE_ADMIT, MESSAGE_ANSWER or MESSAGE_STREAM. Run the library afterwards. */
int exchanges_receive(struct exchanges *exchanges, struct api_message *message, struct error *err);
