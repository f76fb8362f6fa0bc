#include "helpers/forwarder/exchange.h"

#include <string.h>

#include "base/text.h"
#include "net/head.h"

enum { PIPELINE_MAX = 64, VALUE_MAX = 64, STATUS_DIGITS = 3 };
enum { SWITCHING = 101, FIRST_FINAL = 200, NO_CONTENT = 204, NOT_MODIFIED = 304 };

/* Some bytes of a head. They are not ended by NUL. */
struct span {
	const char *start;
	size_t size;
};

static bool starts_with(struct span span, const char *prefix)
{
	return span.size >= strlen(prefix) && strncasecmp(span.start, prefix, strlen(prefix)) == 0;
}

/* Takes the next line off a head, which always ends in a line break. */
static struct span take_line(struct span *head)
{
	struct span line = { head->start, 0 };

	line.size = (size_t)((const char *)memchr(head->start, '\n', head->size) - head->start);
	head->start += line.size + 1;
	head->size -= line.size + 1;
	if (line.size > 0 && line.start[line.size - 1] == '\r')
		line.size--;
	return line;
}

/* If the line is that field, copies the start of its value. `name` includes the colon. */
static bool read_field(struct span line, const char *name, char value[VALUE_MAX])
{
	if (!starts_with(line, name))
		return false;

	size_t from = strlen(name) + strspn(line.start + strlen(name), " \t");
	size_t size = MIN(line.size - from, VALUE_MAX - 1);

	memcpy(value, line.start + from, size);
	value[size] = '\0';
	text_trim_end(value);
	return true;
}

/*
 * Reads the fields that say where the body ends. This runs for every message, so it allocates
 * nothing, unlike head_parse(). Returns false if they are unclear.
 */
static bool read_framing(struct exchange *exchange, struct span fields, struct body *body)
{
	char value[VALUE_MAX];
	unsigned framings = 0;
	bool valid = true;

	while (fields.size > 0) {
		struct span line = take_line(&fields);

		if (read_field(line, "Content-Length:", value)) {
			valid = valid && text_to_number(value, INT64_MAX, &body->left);
			body->state = body->left > 0 ? BODY_COUNTED : BODY_OVER;
			framings++;
		} else if (read_field(line, "Transfer-Encoding:", value)) {
			valid = valid && strcasecmp(value, "chunked") == 0;
			body->state = BODY_CHUNK_SIZE;
			framings++;
		} else if (read_field(line, "Connection:", value) && strcasestr(value, "close")) {
			exchange->closing = true;
		}
	}
	return valid && framings <= 1;
}

/* This and the next return false for a head that makes the connection opaque. */
static bool read_request(struct exchange *exchange, struct span head)
{
	struct span first = take_line(&head);
	size_t version_size = strlen(" HTTP/1.1");

	if (first.size <= version_size || exchange->unanswered >= PIPELINE_MAX ||
	    starts_with(first, "CONNECT "))
		return false;

	struct span version = { first.start + first.size - version_size, version_size };

	if (!starts_with(version, " HTTP/1."))
		return false;
	exchange->is_http = true;
	exchange->closing = exchange->closing || !starts_with(version, " HTTP/1.1");
	exchange->bodiless |= (uint64_t)starts_with(first, "HEAD ") << exchange->unanswered++;
	exchange->request.body = (struct body){ BODY_OVER };
	return read_framing(exchange, head, &exchange->request.body);
}

static bool read_response(struct exchange *exchange, struct span head)
{
	struct span first = take_line(&head);
	struct body body = { BODY_ENDLESS };
	char digits[STATUS_DIGITS + 1] = "";
	uint64_t status = 0;

	if (!starts_with(first, "HTTP/1.") || first.size < strlen("HTTP/1.1 200"))
		return false;
	memcpy(digits, first.start + strlen("HTTP/1.1 "), STATUS_DIGITS);
	if (!text_to_number(digits, UINT16_MAX, &status) || !read_framing(exchange, head, &body))
		return false;
	exchange->upgraded = status == SWITCHING;
	if (status < FIRST_FINAL)
		return !exchange->upgraded;
	if (!(exchange->bodiless & 1) && status != NO_CONTENT && status != NOT_MODIFIED)
		exchange->response.body = body;
	exchange->closing = exchange->closing || !starts_with(first, "HTTP/1.1");
	exchange->bodiless >>= 1;
	exchange->unanswered--;
	return true;
}

/* Takes bytes up to the end of the head, and returns how many. */
static size_t take_head(struct exchange *exchange, struct message *message, struct span bytes)
{
	size_t earlier = message->head.size;
	struct span head = bytes;

	if (earlier > 0) {
		buffer_add(&message->head, bytes.start, bytes.size);
		head = (struct span){ message->head.data, message->head.size };
	}
	head.size = head_size(head.start, head.size);
	if (head.size == 0) {
		if (earlier == 0)
			buffer_add(&message->head, bytes.start, bytes.size);
		exchange->opaque = message->head.size > HEAD_MAX;
		return bytes.size;
	}
	exchange->opaque = !(message == &exchange->request ? read_request : read_response)(exchange,
											   head);
	buffer_release(&message->head);
	return head.size - earlier;
}

static void add(struct exchange *exchange, struct message *message, struct span bytes)
{
	if (bytes.size > 0)
		exchange->client_spoke_last = message == &exchange->request;
	while (bytes.size > 0 && !exchange->opaque) {
		size_t taken = 0;

		if (message->body.state != BODY_OVER)
			taken = body_take(&message->body, bytes.start, bytes.size);
		else if (message == &exchange->response && exchange->unanswered == 0)
			exchange->opaque = true;
		else
			taken = take_head(exchange, message, bytes);
		bytes = (struct span){ bytes.start + taken, bytes.size - taken };
	}
	if (exchange->opaque)
		exchange_release(exchange);
}

void exchange_add_from_client(struct exchange *exchange, const char *bytes, size_t size)
{
	add(exchange, &exchange->request, (struct span){ bytes, size });
}

void exchange_add_from_server(struct exchange *exchange, const char *bytes, size_t size)
{
	add(exchange, &exchange->response, (struct span){ bytes, size });
}

static bool is_under_way(const struct message *message)
{
	return message->head.size > 0 || message->body.state != BODY_OVER;
}

bool exchange_is_busy(const struct exchange *exchange)
{
	if (exchange->opaque)
		return exchange->client_spoke_last && !exchange->upgraded;
	return exchange->unanswered > 0 || is_under_way(&exchange->request) ||
	       is_under_way(&exchange->response);
}

bool exchange_can_move(const struct exchange *exchange)
{
	return !exchange->opaque && !exchange->closing && !exchange_is_busy(exchange);
}

void exchange_release(struct exchange *exchange)
{
	buffer_release(&exchange->request.head);
	buffer_release(&exchange->response.head);
}
