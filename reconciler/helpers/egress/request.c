#include "helpers/egress/request.h"

#include <string.h>

#include "base/text.h"
#include "net/head.h"

#define SCHEME "http://"
#define BAD_HOST "the destination is not a host name or a plainly written address, and a port"
#define LAST_FIELD "Connection: close\r\n\r\n"

enum { HTTP_PORT = 80 };

static bool is_version(const char *word)
{
	return text_equal(word, "HTTP/1.1") || text_equal(word, "HTTP/1.0");
}

static bool host_agrees(const struct head *head, const struct destination *destination)
{
	const char *value = NULL;
	size_t count = head_find(head, "Host", &value);
	struct destination named;

	return count == 0 ||
	       (count == 1 && destination_parse(value, destination->port, &named) &&
		destination_same_host(&named, destination) && named.port == destination->port);
}

static bool find_body(const struct head *head, struct body *body)
{
	const char *length = NULL, *coding = NULL;

	if (head_find(head, "Content-Length", &length) +
		    head_find(head, "Transfer-Encoding", &coding) >
	    1)
		return false;
	if (coding) {
		body->state = BODY_CHUNK_SIZE;
		return strcasecmp(coding, "chunked") == 0;
	}
	body->state = BODY_COUNTED;
	return !length || text_to_number(length, INT64_MAX, &body->left);
}

static const char *parse_plain(const struct head *head, char *const words[3],
			       struct request *request, struct buffer *forward)
{
	if (strncasecmp(words[1], SCHEME, strlen(SCHEME)) != 0)
		return "this is a proxy: it takes CONNECT, or a whole http:// URL";

	const char *start = words[1] + strlen(SCHEME), *path = start + strcspn(start, "/?");
	owned(char) authority = text_slice(start, (size_t)(path - start));

	if (!destination_parse(authority, HTTP_PORT, &request->destination))
		return BAD_HOST;
	if (!host_agrees(head, &request->destination))
		return "the Host header disagrees with the URL";
	if (!find_body(head, &request->body))
		return "the length of the body is unclear";

	owned(char) host = destination_format(&request->destination, HTTP_PORT);

	buffer_printf(forward, "%s %s%s %s\r\nHost: %s\r\n", words[0], *path == '/' ? "" : "/",
		      path, words[2], host);
	head_forward(head, forward);
	buffer_add_text(forward, LAST_FIELD);
	return NULL;
}

const char *request_parse(const char *bytes, size_t size, struct request *request,
			  struct buffer *forward)
{
	scoped(head) head = { 0 };
	scoped(strings) words = { 0 };

	*request = (struct request){ 0 };
	if (!head_parse(bytes, size, &head))
		return "the request's head is malformed or too large";
	strings_split(&words, head.first_line, " \t");
	if (words.count != 3 || !head_is_token(words.items[0]) || !is_version(words.items[2]))
		return "the request is not HTTP/1";
	if (!text_equal(words.items[0], "CONNECT"))
		return parse_plain(&head, words.items, request, forward);
	request->tunnel = true;
	request->body.state = BODY_ENDLESS;
	return destination_parse(words.items[1], 0, &request->destination) ? NULL : BAD_HOST;
}

unsigned request_forward_answer(const char *bytes, size_t size, struct buffer *forward)
{
	scoped(head) head = { 0 };
	scoped(strings) words = { 0 };
	uint64_t status = 0;

	if (!head_parse(bytes, size, &head))
		return 0;
	strings_split(&words, head.first_line, " ");
	if (words.count < 2 || !is_version(words.items[0]) ||
	    !text_to_number(words.items[1], 999, &status) || status < 100)
		return 0;
	buffer_printf(forward, "%s\r\n", head.first_line);
	head_forward(&head, forward);
	buffer_add_text(forward, status < 200 ? "\r\n" : LAST_FIELD);
	return (unsigned)status;
}
