/*
 * One end of a stream: it carries the bytes of a socket, in both directions, over a connection to
 * the API that has been upgraded. paddock-api and the command line each run one end.
 *
 * The bytes travel in frames, because a reverse proxy does not pass a half-close on, and so that
 * an end can say why it gives up. docs/api.md has the format.
 * Each direction reads only when it has room, which bounds its memory and slows a fast sender.
 *
 * If the socket is a SOCK_SEQPACKET, each of its packets is one frame, and the packet's first byte
 * is the frame's kind, which is above 2. net/command_packets.h gives those their meaning.
 */
#pragma once

#include <sys/types.h>
#include <systemd/sd-event.h>

#include "base/error.h"

/* The value of the header Upgrade. */
#define STREAM_PROTOCOL "paddock-stream"

/* The upgraded connection. The stream does not close it. */
struct carrier {
	int fd;
	/* As recv() and send() without blocking, for TLS; NULL uses `fd` itself. */
	ssize_t (*receive)(void *context, void *bytes, size_t size);
	ssize_t (*send)(void *context, const void *bytes, size_t size);
	void *context;
};

ssize_t carrier_receive(const struct carrier *carrier, void *bytes, size_t size);
ssize_t carrier_send(const struct carrier *carrier, const void *bytes, size_t size);

/*
 * Called once, from the loop, and may free the stream. `failure` is NULL if both directions came
 * to their ends. `is_remote` says that it did not begin at this end.
 */
typedef void stream_ending(void *context, const struct error *failure, bool is_remote);

struct stream_options {
	struct carrier carrier;
	/*
	 * The short HTTP response that goes before the frames; NULL at the client's end. The
	 * server's end also keeps an idle connection alive, and is the first to close.
	 */
	const char *response;
	stream_ending *ended;
	void *context;
};

struct stream;

/* Takes the socket, also if it fails. */
int stream_new(sd_event *events, int socket, const struct stream_options *options,
	       struct stream **out, struct error *err);
/* Resets the socket unless both directions have come to their ends. */
void stream_free(struct stream *stream);
DEFINE_OWNED(stream)

/* Resets the socket at once, and sends the reason, which is what api_format_refusal() gives. */
void stream_abort(struct stream *stream, const char *refusal);

/* Makes the close of a TCP socket a reset, so that its peer cannot take it for a proper end. */
void socket_reset_on_close(int socket);
