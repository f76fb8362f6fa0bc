#include "api/channel.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	/* Escaping can make six bytes of each one in a header. */
	FIELDS_MAX = 8 * SOCKET_HEADER_MEMORY,
	/* A body is parsed and written again, which can make its numbers longer. */
	PAYLOAD_MAX = BODY_MAX + 32 * JSON_VALUES_MAX,
	/* With this much room, the status of a large host crosses in one turn of the loop. */
	SOCKET_BUFFER_BYTES = 1 << 20,
};

/* On the socket, a message is this header, then its fields as JSON, and then its payload. */
struct header {
	uint64_t kind, id, fields_size, payload_size;
};

union descriptor_space {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

struct outgoing {
	struct outgoing *next;
	struct buffer bytes;
	size_t sent;
	int fd; /* goes with the first byte; or -1 */
};

struct incoming {
	struct header header;
	char *rest;	 /* the fields and the payload; NULL until the header is complete */
	size_t received; /* of the header, and then of the rest */
	int fd;		 /* 0 is none */
};

struct channel {
	struct channel_options options;
	int fd;
	sd_event_source *source;
	struct outgoing *first, *last;
	struct incoming incoming;
};

static void drop_first(struct channel *channel)
{
	struct outgoing *first = channel->first;

	channel->first = first->next;
	buffer_release(&first->bytes);
	fd_close(&first->fd);
	free(first);
}

static ssize_t send_some(int socket, const struct outgoing *outgoing)
{
	struct iovec rest = { outgoing->bytes.data + outgoing->sent,
			      outgoing->bytes.size - outgoing->sent };
	union descriptor_space space = { .bytes = { 0 } };
	struct msghdr parts = { .msg_iov = &rest, .msg_iovlen = 1 };

	if (outgoing->fd >= 0 && outgoing->sent == 0) {
		space.header = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
		memcpy(CMSG_DATA(&space.header), &outgoing->fd, sizeof(int));
		parts.msg_control = &space;
		parts.msg_controllen = sizeof(space);
	}
	return sendmsg(socket, &parts, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* Sends as much of the queue as the socket has room for. */
static void send_queue(struct channel *channel)
{
	while (channel->first) {
		ssize_t sent = send_some(channel->fd, channel->first);

		if (sent < 0 && errno == EAGAIN)
			break;
		/* A failed send ends the channel, since the two ends would now disagree. */
		if (sent < 0)
			shutdown(channel->fd, SHUT_RDWR);
		else
			channel->first->sent += (size_t)sent;
		if (sent < 0 || channel->first->sent == channel->first->bytes.size)
			drop_first(channel);
	}

	bool reads = !channel->first || channel->options.trusts_peer;

	sd_event_source_set_io_events(channel->source,
				      (reads ? EPOLLIN : 0) | (channel->first ? EPOLLOUT : 0));
}

void channel_send(struct channel *channel, struct api_message message)
{
	owned(json) fields = message.fields;
	owned(char) text = fields ? json_canonical(fields) : NULL;
	const struct header header = { message.kind, message.id, text ? strlen(text) : 0,
				       message.payload.size };
	struct outgoing *outgoing = xalloc(sizeof(*outgoing));

	outgoing->fd = message.fd > 0 ? message.fd : -1;
	buffer_add(&outgoing->bytes, &header, sizeof(header));
	buffer_add(&outgoing->bytes, text, header.fields_size);
	buffer_add(&outgoing->bytes, message.payload.data, message.payload.size);
	*(channel->first ? &channel->last->next : &channel->first) = outgoing;
	channel->last = outgoing;
	send_queue(channel);
}

/*
 * Reads until `size` bytes are there, and returns as channel_receive() does. It never reads into
 * the next message, so a descriptor cannot be taken for that of another connection.
 */
static int fill(struct channel *channel, void *into, size_t size, struct error *err)
{
	struct incoming *incoming = &channel->incoming;

	while (incoming->received < size) {
		struct iovec rest = { (char *)into + incoming->received,
				      size - incoming->received };
		union descriptor_space space;
		struct msghdr parts = { .msg_iov = &rest, .msg_iovlen = 1 };

		if (channel->options.trusts_peer) {
			parts.msg_control = &space;
			parts.msg_controllen = sizeof(space);
		}

		ssize_t got = recvmsg(channel->fd, &parts, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

		if (got < 0 && errno == EAGAIN)
			return 0;
		if (got <= 0)
			return error_set(err, FAULT_MISSING, "the other end has closed");
		if (CMSG_FIRSTHDR(&parts))
			memcpy(&incoming->fd, CMSG_DATA(&space.header), sizeof(int));
		incoming->received += (size_t)got;
	}
	return 1;
}

static int receive_header(struct channel *channel, struct error *err)
{
	struct incoming *incoming = &channel->incoming;
	const struct header *header = &incoming->header;
	int filled = fill(channel, &incoming->header, sizeof(*header), err);

	if (filled <= 0)
		return filled;
	if (header->kind > MESSAGE_PONG)
		return error_set(err, FAULT_INPUT, "a message of an unknown kind");
	if (!channel->options.trusts_peer &&
	    (header->fields_size > FIELDS_MAX || header->payload_size > PAYLOAD_MAX))
		return error_set(err, FAULT_INPUT, "a message that is too large");
	incoming->rest = xalloc(header->fields_size + header->payload_size + 1);
	incoming->received = 0;
	return 1;
}

int channel_receive(struct channel *channel, struct api_message *out, struct error *err)
{
	struct incoming *incoming = &channel->incoming;
	const struct header *header = &incoming->header;
	int filled = incoming->rest ? 1 : receive_header(channel, err);
	size_t size = header->fields_size + header->payload_size;
	json_t *fields = NULL;

	if (filled > 0)
		filled = fill(channel, incoming->rest, size, err);
	if (filled <= 0)
		return filled;
	if (header->fields_size > 0 &&
	    api_parse_json(incoming->rest, header->fields_size, &fields, err) < 0)
		return -1;

	/* The payload keeps the allocation, and the NUL that ends it. */
	struct buffer payload = { incoming->rest, size, size + 1 };

	buffer_consume(&payload, header->fields_size);
	*out = (struct api_message){ (enum api_message_kind)header->kind, header->id, fields,
				     payload, incoming->fd };
	*incoming = (struct incoming){ 0 };
	return 1;
}

static int on_io(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events, void *context)
{
	struct channel *channel = context;

	if (events & EPOLLOUT)
		send_queue(channel);
	if (events & ~EPOLLOUT)
		channel->options.readable(channel->options.context);
	return 0;
}

static bool wait_for(const struct channel *channel, short events, int64_t deadline_ms)
{
	struct pollfd socket = { channel->fd, events };
	int left_ms = clock_left_ms(deadline_ms);

	return left_ms > 0 && TEMP_FAILURE_RETRY(poll(&socket, 1, left_ms)) > 0;
}

static void flush(struct channel *channel, int64_t deadline_ms)
{
	while (channel->first && wait_for(channel, POLLOUT, deadline_ms))
		send_queue(channel);
}

int channel_await(struct channel *channel, int64_t deadline_ms, struct api_message *out,
		  struct error *err)
{
	int received = 0;

	flush(channel, deadline_ms);
	while (received == 0 && wait_for(channel, POLLIN, deadline_ms))
		received = channel_receive(channel, out, err);
	if (received == 0)
		return error_set(err, FAULT_TRANSIENT, "no message in time");
	return received < 0 ? -1 : 0;
}

void channel_finish(struct channel *channel, int64_t deadline_ms)
{
	flush(channel, deadline_ms);
	shutdown(channel->fd, SHUT_WR);
	wait_for(channel, POLLRDHUP, deadline_ms);
}

int channel_new(sd_event *events, int fd, const struct channel_options *options,
		struct channel **out, struct error *err)
{
	struct channel *channel = xalloc(sizeof(*channel));

	*channel = (struct channel){ *options, fd };
	/* Only root can do this. If it fails, a large message takes more turns. */
	setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &(int){ SOCKET_BUFFER_BYTES }, sizeof(int));

	int code = sd_event_add_io(events, &channel->source, fd, EPOLLIN, on_io, channel);

	if (code < 0) {
		channel_free(channel);
		return error_code(err, code, "cannot watch a socket");
	}
	*out = channel;
	return 0;
}

void channel_free(struct channel *channel)
{
	if (!channel)
		return;
	sd_event_source_disable_unref(channel->source);
	fd_close(&channel->fd);
	while (channel->first)
		drop_first(channel);
	if (channel->incoming.fd > 0)
		close(channel->incoming.fd);
	free(channel->incoming.rest);
	free(channel);
}
