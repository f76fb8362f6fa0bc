#include "cli/client/upgrade_request.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define END_OF_HEAD "\r\n\r\n"
#define LENGTH_HEADER "\r\nContent-Length:"

enum { REPLY_MAX = 64 << 10 };

static char *format_request(const char *url, const struct transport_request *request)
{
	const char *host = url ? strstr(url, "://") + strlen("://") : "paddock";
	const char *prefix = host + strcspn(host, "/");
	scoped(buffer) text = { 0 };

	buffer_printf(&text, "%s %s%s HTTP/1.1\r\nHost: %.*s\r\n", request->method, prefix,
		      request->target + text_ends_with(prefix, "/"), (int)(prefix - host), host);
	if (request->token)
		buffer_printf(&text, "Authorization: Bearer %s\r\n", request->token);
	buffer_printf(&text,
		      "Connection: Upgrade\r\nUpgrade: " STREAM_PROTOCOL "\r\n"
		      "User-Agent: paddock/" PADDOCK_VERSION "\r\n"
		      "Content-Type: application/json\r\nContent-Length: %zu" END_OF_HEAD "%s",
		      strlen(request->content), request->content);
	return buffer_take(&text);
}

/* Waits until a call that has failed can be repeated. False if it cannot. */
static bool await_retry(const struct carrier *carrier, short events)
{
	return errno == EAGAIN &&
	       TEMP_FAILURE_RETRY(poll(&(struct pollfd){ carrier->fd, events }, 1, -1)) > 0;
}

static int send_text(const struct carrier *carrier, const char *text)
{
	while (*text) {
		ssize_t sent = carrier_send(carrier, text, strlen(text));

		if (sent >= 0)
			text += sent;
		else if (!await_retry(carrier, POLLOUT))
			return -1;
	}
	return 0;
}

/* One byte at a time, since what follows the head belongs to the stream. */
static bool receive_byte(const struct carrier *carrier, struct buffer *into)
{
	char byte = 0;
	ssize_t got = 0;

	do
		got = carrier_receive(carrier, &byte, 1);
	while (got < 0 && await_retry(carrier, POLLIN));
	if (got > 0)
		buffer_add(into, &byte, 1);
	return got > 0 && into->size < REPLY_MAX;
}

int upgrade_request(const struct carrier *carrier, const char *url,
		    const struct transport_request *request, struct transport_reply *reply,
		    struct error *err)
{
	owned(char) text = format_request(url, request);
	scoped(buffer) head = { 0 };

	if (send_text(carrier, text) < 0)
		return error_errno(err, "cannot ask the reconciler");
	while (!text_ends_with(buffer_text(&head), END_OF_HEAD))
		if (!receive_byte(carrier, &head))
			return error_set(err, FAULT_TRANSIENT,
					 "the reconciler ended before it answered");

	const char *length = strcasestr(buffer_text(&head), LENGTH_HEADER);
	size_t size = length ? strtoul(length + strlen(LENGTH_HEADER), NULL, 10) : 0;

	reply->status = strtol(strchrnul(buffer_text(&head), ' '), NULL, 10);
	while (reply->status != STATUS_SWITCHING_PROTOCOLS && reply->body.size < size &&
	       receive_byte(carrier, &reply->body))
		continue;
	return 0;
}
