#include "api/relay.h"

#include <string.h>
#include <sys/socket.h>

#include "api/http_response.h"
#include "base/json.h"
#include "base/text.h"

enum { CHUNK_BYTES = 32 << 10, HEAD_MAX = 4096 };

struct relay {
	struct relay_options options;
	int socket; /* -1 after relay_abort() */
	sd_event_source *source;
	struct buffer unsent;
	struct buffer received; /* the head, and whatever has come with it */
	bool has_responded;
};

static enum MHD_Result add_request_header(void *headers, enum MHD_ValueKind kind UNUSED,
					  const char *name, const char *value)
{
	owned(char) key = text_one_line(name);

	text_lower(key);
	if (!text_equal(key, "authorization"))
		json_object_set_new(headers, key, json_text(value));
	return MHD_YES;
}

static void send_request(struct relay *relay)
{
	ssize_t sent = send(relay->socket, relay->unsent.data, relay->unsent.size,
			    MSG_DONTWAIT | MSG_NOSIGNAL);

	if (sent < 0 && errno == EAGAIN)
		return;
	if (sent >= 0)
		buffer_consume(&relay->unsent, (size_t)sent);
	if (sent >= 0 && relay->unsent.size > 0)
		return;
	/* The other process has gone if the send failed, which reading the head then shows. */
	buffer_release(&relay->unsent);
	shutdown(relay->socket, SHUT_WR);
	sd_event_source_set_io_events(relay->source, EPOLLIN);
}

/* Returns whether more of the head is to come. */
static bool receive_head(struct relay *relay)
{
	char chunk[HEAD_MAX];
	ssize_t got = recv(relay->socket, chunk, sizeof(chunk), MSG_DONTWAIT);

	if (got <= 0)
		return got < 0 && errno == EAGAIN;
	buffer_add(&relay->received, chunk, (size_t)got);
	return !memchr(chunk, '\n', (size_t)got) && relay->received.size < HEAD_MAX;
}

static int on_socket(sd_event_source *source, int fd UNUSED, uint32_t events UNUSED, void *context)
{
	struct relay *relay = context;

	if (relay->unsent.size > 0) {
		send_request(relay);
	} else if (relay->has_responded || !receive_head(relay)) {
		sd_event_source_set_enabled(source, SD_EVENT_OFF);
		relay->options.ready(relay->options.context);
	}
	return 0;
}

/* The library calls this only when the client has room, so a slow one costs no memory here. */
static ssize_t read_body(void *context, uint64_t position UNUSED, char *into, size_t room)
{
	struct relay *relay = context;
	size_t kept = MIN(room, relay->received.size);

	if (kept > 0) {
		memcpy(into, relay->received.data, kept);
		buffer_consume(&relay->received, kept);
		return (ssize_t)kept;
	}

	ssize_t got = recv(relay->socket, into, room, MSG_DONTWAIT);

	if (got >= 0)
		return got > 0 ? got : MHD_CONTENT_READER_END_OF_STREAM;
	if (errno != EAGAIN)
		return MHD_CONTENT_READER_END_WITH_ERROR;
	sd_event_source_set_enabled(relay->source, SD_EVENT_ON);
	relay->options.starved(relay->options.context);
	return 0;
}

static enum MHD_Result refuse(const struct relay *relay)
{
	scoped(http_response) refusal = { 0 };

	http_response_set_refusal(&refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
				  "the process that was to answer has ended");
	return http_response_send(&refusal, relay->options.http);
}

enum MHD_Result relay_respond(struct relay *relay)
{
	size_t length = strcspn(buffer_text(&relay->received), "\n");
	scoped(error) ignored = { 0 };
	scoped(pairs) headers = { 0 };
	owned(json) head = NULL;

	if (length == relay->received.size ||
	    json_parse(relay->received.data, length, &head, &ignored) < 0)
		return refuse(relay);
	buffer_consume(&relay->received, length + 1);
	relay->has_responded = true;

	struct MHD_Response *response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN,
									  CHUNK_BYTES, read_body,
									  relay, NULL);

	if (!response)
		out_of_memory();
	json_get_pairs(head, "headers", &headers);
	list_each (header, &headers)
		MHD_add_response_header(response, header->key, header->value);
	return http_response_queue(response, (unsigned)json_get_number(head, "status"),
				   relay->options.http);
}

int relay_new(sd_event *events, int socket, const struct buffer *body,
	      const struct relay_options *options, struct relay **out, struct error *err)
{
	owned(relay) relay = xalloc(sizeof(*relay));
	owned(json) headers = json_object();

	*relay = (struct relay){ *options, socket };
	MHD_get_connection_values(options->http, MHD_HEADER_KIND, add_request_header, headers);

	owned(char) head = json_canonical(headers);
	int code = sd_event_add_io(events, &relay->source, socket, EPOLLOUT, on_socket, relay);

	if (code < 0)
		return error_code(err, -code, "cannot pass the request on");
	buffer_printf(&relay->unsent, "%s\n", head);
	buffer_add(&relay->unsent, body->data, body->size);
	*out = take(relay);
	return 0;
}

static void close_socket(struct relay *relay)
{
	relay->source = sd_event_source_disable_unref(relay->source);
	fd_close(&relay->socket);
}

void relay_abort(struct relay *relay)
{
	close_socket(relay);
	relay->options.ready(relay->options.context);
}

void relay_free(struct relay *relay)
{
	if (!relay)
		return;
	close_socket(relay);
	buffer_release(&relay->unsent);
	buffer_release(&relay->received);
	free(relay);
}
