#include "api/stream.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

#include "api/frames.h"
#include "api/messages.h"
#include "base/file.h"
#include "loop/alarm.h"
#include "net/command_packets.h"

enum {
	/* Reverse proxies commonly close a connection that is silent for a minute. */
	KEEP_ALIVE_MS = 20 * 1000,
	/* The other end has this long to read why the stream was aborted. */
	ABORT_MS = 5000,
	/* After this many rounds, other streams have their turn. */
	ROUNDS_EACH_TURN = 16,
};

struct stream {
	struct stream_options options;
	int socket; /* -1 once the stream is aborted */
	bool has_packets;
	sd_event_source *socket_ready, *carrier_ready;
	struct alarm next_turn, timer;

	bool sent_end, received_end;
	bool carrier_closed;
	int write_error; /* of the socket, which is still read to its end; or 0 */
	bool is_over;	 /* `ended` is due */
	struct error failure;
	bool is_remote;

	size_t written; /* of the first incoming frame's payload */
	struct frame_queue outgoing, incoming;
};

ssize_t carrier_receive(const struct carrier *carrier, void *bytes, size_t size)
{
	return carrier->receive ? carrier->receive(carrier->context, bytes, size) :
				  recv(carrier->fd, bytes, size, MSG_DONTWAIT);
}

ssize_t carrier_send(const struct carrier *carrier, const void *bytes, size_t size)
{
	return carrier->send ? carrier->send(carrier->context, bytes, size) :
			       send(carrier->fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static bool is_server(const struct stream *stream)
{
	return stream->options.response != NULL;
}

static bool is_aborted(const struct stream *stream)
{
	return stream->socket < 0;
}

void socket_reset_on_close(int socket)
{
	setsockopt(socket, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = 1 },
		   sizeof(struct linger));
}

static void close_socket(struct stream *stream)
{
	stream->socket_ready = sd_event_source_disable_unref(stream->socket_ready);
	if (stream->socket >= 0 && (!stream->sent_end || !stream->received_end))
		socket_reset_on_close(stream->socket);
	fd_close(&stream->socket);
}

static void take_refusal(struct stream *stream, const char *refusal, size_t size)
{
	owned(json) json = NULL;

	api_parse_json(refusal, size, &json, &stream->failure);

	const char *text = json_get_text(json, "error");

	error_set(&stream->failure, FAULT_TRANSIENT, "%s", text ? text : "the stream was aborted");
}

void stream_abort(struct stream *stream, const char *refusal)
{
	struct frame_queue *outgoing = &stream->outgoing;
	size_t size = strnlen(refusal, FRAME_PAYLOAD_MAX);

	if (is_aborted(stream))
		return;
	take_refusal(stream, refusal, size);
	close_socket(stream);
	memcpy(outgoing->bytes + outgoing->end + FRAME_HEADER_SIZE, refusal, size);
	frame_queue_add(outgoing, FRAME_ABORT, size);
	alarm_set(&stream->timer, ABORT_MS);
	alarm_set(&stream->next_turn, 0);
}

static void abort_for(struct stream *stream, const char *why)
{
	owned(char) refusal = api_format_refusal(why, NULL, NULL);

	stream_abort(stream, refusal);
}

static void abort_for_socket(struct stream *stream, int code)
{
	scoped(error) err = { 0 };

	error_code(&err, code, "the connection %s has failed",
		   is_server(stream) ? "inside the stack" : "to the client");
	abort_for(stream, err.text);
}

static bool wants_socket_input(const struct stream *stream)
{
	return !is_aborted(stream) && !stream->sent_end && frame_queue_size(&stream->outgoing) == 0;
}

static bool read_packet(struct stream *stream)
{
	struct packet packet;

	switch (packet_receive(stream->socket, &packet)) {
	case PACKET_MOVED:
		memcpy(stream->outgoing.bytes + FRAME_HEADER_SIZE, packet.payload, packet.size);
		frame_queue_add(&stream->outgoing, packet.kind, packet.size);
		return true;
	case PACKET_HUNG_UP:
		stream->sent_end = true;
		frame_queue_add(&stream->outgoing, FRAME_END, 0);
		return true;
	case PACKET_WOULD_BLOCK:
		break;
	}
	return false;
}

/* Each of these four steps returns whether it got anywhere. */

static bool read_socket(struct stream *stream)
{
	if (!wants_socket_input(stream))
		return false;
	if (stream->has_packets)
		return read_packet(stream);

	ssize_t got = recv(stream->socket, stream->outgoing.bytes + FRAME_HEADER_SIZE,
			   FRAME_PAYLOAD_MAX, MSG_DONTWAIT);

	if (got < 0 && errno == EAGAIN)
		return false;
	/* A failed write has used up the error that this read would have had. */
	if (got < 0 || (got == 0 && stream->write_error)) {
		abort_for_socket(stream, got < 0 ? errno : stream->write_error);
		return true;
	}
	stream->sent_end = got == 0;
	frame_queue_add(&stream->outgoing, got ? FRAME_DATA : FRAME_END, (size_t)got);
	return true;
}

static bool write_carrier(struct stream *stream)
{
	const struct carrier *carrier = &stream->options.carrier;
	struct frame_queue *outgoing = &stream->outgoing;
	const unsigned char *bytes = outgoing->bytes + outgoing->start;
	size_t size = frame_queue_size(outgoing);

	if (size == 0)
		return false;

	ssize_t sent = carrier_send(carrier, bytes, size);

	if (sent < 0 && errno == EAGAIN)
		return false;
	/*
	 * After a failure the bytes are dropped. Reading finds the close, and perhaps its reason.
	 */
	outgoing->start += sent < 0 ? size : (size_t)sent;
	if (frame_queue_size(outgoing) == 0)
		outgoing->start = outgoing->end = 0;
	return true;
}

static bool wants_carrier_input(const struct stream *stream)
{
	return !stream->carrier_closed && frame_queue_size(&stream->incoming) < FRAME_MAX;
}

static bool read_carrier(struct stream *stream)
{
	const struct carrier *carrier = &stream->options.carrier;
	struct frame_queue *incoming = &stream->incoming;

	if (!wants_carrier_input(stream))
		return false;
	memmove(incoming->bytes, incoming->bytes + incoming->start, frame_queue_size(incoming));
	incoming->end -= incoming->start;
	incoming->start = 0;

	unsigned char *room = incoming->bytes + incoming->end;
	size_t size = sizeof(incoming->bytes) - incoming->end;
	ssize_t got = carrier_receive(carrier, room, size);

	if (got < 0 && errno == EAGAIN)
		return false;
	stream->carrier_closed = got <= 0;
	incoming->end += (size_t)MAX(got, 0);
	return true;
}

/* Returns whether the frame is done with. */
static bool write_payload(struct stream *stream, const struct frame *frame)
{
	while (stream->written < frame->size && !stream->write_error) {
		ssize_t sent = send(stream->socket, frame->payload + stream->written,
				    frame->size - stream->written, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent < 0 && errno == EAGAIN)
			return false;
		if (sent < 0)
			stream->write_error = errno;
		else
			stream->written += (size_t)sent;
	}
	stream->written = 0;
	if (stream->write_error && stream->sent_end)
		abort_for_socket(stream, stream->write_error);
	return true;
}

/* The same. If the other end is closed the packet is dropped, and what that end sent is still read.
 */
static bool write_packet(const struct stream *stream, const struct frame *frame)
{
	struct packet packet;

	packet.kind = frame->kind;
	packet.size = frame->size;
	memcpy(packet.payload, frame->payload, frame->size);
	return packet_send(stream->socket, &packet) != PACKET_WOULD_BLOCK;
}

static bool is_malformed(const struct stream *stream, const struct frame *frame)
{
	if (frame->size > FRAME_PAYLOAD_MAX)
		return true;
	if (frame->kind > FRAME_ABORT)
		return !stream->has_packets || stream->received_end;
	return frame->kind == FRAME_DATA && frame->size > 0 &&
	       (stream->has_packets || stream->received_end);
}

static bool write_socket(struct stream *stream)
{
	struct frame_queue *incoming = &stream->incoming;
	struct frame frame = { 0 };
	bool advanced = false;

	while (!is_aborted(stream) && frame_queue_peek(incoming, &frame)) {
		if (is_malformed(stream, &frame)) {
			abort_for(stream, "the stream has a malformed frame");
			return true;
		}
		if (frame.kind == FRAME_DATA && !write_payload(stream, &frame))
			break;
		if (frame.kind > FRAME_ABORT && !write_packet(stream, &frame))
			break;
		if (frame.kind == FRAME_END) {
			stream->received_end = true;
			shutdown(stream->socket, SHUT_WR);
		} else if (frame.kind == FRAME_ABORT) {
			take_refusal(stream, frame.payload, frame.size);
			close_socket(stream);
			stream->is_over = stream->is_remote = true;
		}
		incoming->start += FRAME_HEADER_SIZE + frame.size;
		advanced = true;
	}
	/* Closing the carrier with bytes unread could destroy the reason on its way. */
	if (is_aborted(stream))
		incoming->start = incoming->end;
	return advanced;
}

static void decide_if_over(struct stream *stream)
{
	struct frame frame = { 0 };
	bool is_complete = !is_aborted(stream) && stream->sent_end && stream->received_end &&
			   frame_queue_size(&stream->outgoing) == 0;

	if (is_complete && is_server(stream))
		stream->is_over = true;
	if (stream->is_over || !stream->carrier_closed ||
	    frame_queue_peek(&stream->incoming, &frame))
		return;
	stream->is_over = true;
	if (is_complete || is_aborted(stream))
		return;
	stream->is_remote = true;
	error_set(&stream->failure, FAULT_TRANSIENT, "the connection to the %s was lost",
		  is_server(stream) ? "client" : "reconciler");
}

/* A source that waits for nothing is turned off, or a hang-up would make the loop spin. */
static void watch(sd_event_source *source, bool input, bool output)
{
	if (!source)
		return;
	sd_event_source_set_io_events(source, (input ? EPOLLIN : 0) | (output ? EPOLLOUT : 0));
	sd_event_source_set_enabled(source, input || output ? SD_EVENT_ON : SD_EVENT_OFF);
}

static void finish(struct stream *stream)
{
	close_socket(stream);
	watch(stream->carrier_ready, false, false);
	alarm_clear(&stream->next_turn);
	alarm_clear(&stream->timer);
	stream->options.ended(stream->options.context,
			      stream->failure.text ? &stream->failure : NULL, stream->is_remote);
}

static void take_turn(void *context)
{
	struct stream *stream = context;
	struct frame frame = { 0 };
	bool advanced = true;

	for (int round = 0; advanced && !stream->is_over && round < ROUNDS_EACH_TURN; round++) {
		advanced = read_socket(stream);
		advanced |= write_carrier(stream);
		advanced |= read_carrier(stream);
		advanced |= write_socket(stream);
		decide_if_over(stream);
	}
	if (stream->is_over) {
		finish(stream);
		return;
	}
	/* TLS may hold bytes that no descriptor announces. */
	if (advanced)
		alarm_set(&stream->next_turn, 0);
	watch(stream->socket_ready, wants_socket_input(stream),
	      frame_queue_peek(&stream->incoming, &frame));
	watch(stream->carrier_ready, wants_carrier_input(stream),
	      frame_queue_size(&stream->outgoing) > 0);
}

static int on_ready(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events UNUSED,
		    void *context)
{
	take_turn(context);
	return 0;
}

static void on_timer(void *context)
{
	struct stream *stream = context;

	if (is_aborted(stream)) {
		finish(stream);
		return;
	}
	if (frame_queue_size(&stream->outgoing) == 0)
		frame_queue_add(&stream->outgoing, FRAME_DATA, 0);
	alarm_set(&stream->timer, KEEP_ALIVE_MS);
	take_turn(stream);
}

static bool is_socket_of_packets(int socket)
{
	int type = 0;

	getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof(type) });
	return type == SOCK_SEQPACKET;
}

int stream_new(sd_event *events, int socket, const struct stream_options *options,
	       struct stream **out, struct error *err)
{
	owned(stream) stream = xalloc(sizeof(*stream));

	stream->options = *options;
	stream->socket = socket;
	stream->has_packets = is_socket_of_packets(socket);
	alarm_init(&stream->next_turn, events, take_turn, stream);
	alarm_init(&stream->timer, events, on_timer, stream);
	if (is_server(stream)) {
		stream->outgoing.end = strlen(options->response);
		memcpy(stream->outgoing.bytes, options->response, stream->outgoing.end);
	}
	/* These fail, and are not needed, on a Unix socket. */
	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	setsockopt(options->carrier.fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));

	int code = sd_event_add_io(events, &stream->socket_ready, socket, 0, on_ready, stream);

	if (code >= 0)
		code = sd_event_add_io(events, &stream->carrier_ready, options->carrier.fd, 0,
				       on_ready, stream);
	if (code < 0)
		return error_code(err, code, "cannot watch a stream");
	if (is_server(stream))
		alarm_set(&stream->timer, KEEP_ALIVE_MS);
	alarm_set(&stream->next_turn, 0);
	*out = take(stream);
	return 0;
}

void stream_free(struct stream *stream)
{
	if (!stream)
		return;
	close_socket(stream);
	sd_event_source_disable_unref(stream->carrier_ready);
	alarm_release(&stream->next_turn);
	alarm_release(&stream->timer);
	error_release(&stream->failure);
	free(stream);
}
