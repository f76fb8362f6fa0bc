#include "cli/transport.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/socket.h"
#include "base/text.h"
#include "model/layout.h"

enum { REPLY_MAX = 256 << 20, PATIENCE_MS = 5000 };

DEFINE_OWNED(http)

static int connect_to_socket(const struct invocation *call, struct error *err)
{
	owned(char) path = layout_path(call->data_dir, LAYOUT_SOCKET);
	int fd = socket_connect(path);

	if (fd >= 0)
		return fd;
	if (errno != ENOENT && errno != ECONNREFUSED)
		return error_errno(err, "cannot connect to '%s'", path);
	error_set(err, FAULT_PASSING, "the reconciler is not running on '%s'", call->data_dir);
	return error_hint(err, "start it with 'systemctl start paddock' or 'paddock serve --repo "
			       "URL', or name its directory with --data-dir");
}

/* HTTP/1.0, so that the reply is whatever comes before the connection closes. */
static int write_request(int fd, const struct question *question, const struct strings *headers)
{
	const char *content = question->content ? question->content : "";
	owned(char) lines = strings_join(headers, "\r\n");
	owned(char) request = text_format("%s %s HTTP/1.0\r\n%s\r\nContent-Length: %zu\r\n\r\n%s",
					  question->method, question->target, lines,
					  strlen(content), content);

	for (const char *rest = request; *rest;) {
		ssize_t sent = TEMP_FAILURE_RETRY(send(fd, rest, strlen(rest), MSG_NOSIGNAL));

		/* A refusal can come before the end of the request, and is there to be read. */
		if (sent < 0)
			return errno == EPIPE || errno == ECONNRESET ? 0 : -1;
		rest += sent;
	}
	return 0;
}

static int read_reply(int fd, struct http_reply *reply, struct error *err)
{
	scoped(buffer) text = { 0 };

	if (fd_read_all(fd, REPLY_MAX, &text) < 0 && errno != ECONNRESET)
		return error_errno(err, "cannot read the reconciler's answer");

	const char *status = strchr(buffer_text(&text), ' ');
	const char *body = strstr(buffer_text(&text), "\r\n\r\n");

	if (!status || !body)
		return error_set(err, FAULT_PASSING, "the reconciler ended before it answered");
	reply->status = strtol(status, NULL, 10);
	buffer_add_text(&reply->body, body);
	return 0;
}

static bool is_readable_within(int fd, int timeout_ms)
{
	return TEMP_FAILURE_RETRY(poll(&(struct pollfd){ fd, POLLIN }, 1, timeout_ms)) != 0;
}

static void show_progress_until_readable(const struct invocation *call,
					 const struct question *question, int fd)
{
	while (!is_readable_within(fd, clock_left_ms(question->progress->due_ms)))
		question->meanwhile(call, question->progress);
}

/* Not through libcurl, whose loading would take longer than most commands do. */
static int send_to_socket(const struct invocation *call, const struct question *question,
			  const struct strings *headers, struct http_reply *reply,
			  struct error *err)
{
	owned_fd fd = connect_to_socket(call, err);

	if (fd < 0)
		return -1;
	if (write_request(fd, question, headers) < 0)
		return error_errno(err, "cannot ask the reconciler");
	if (question->progress)
		show_progress_until_readable(call, question, fd);
	if (question->impatient && !is_readable_within(fd, PATIENCE_MS))
		return error_set(err, FAULT_PASSING, "the reconciler does not answer");
	return read_reply(fd, reply, err);
}

/* One call of http_send(). */
struct exchange {
	struct http *http;
	const struct http_request *request;
	struct http_reply *reply;
	struct error *err;
	int result;
	int ended; /* an eventfd, which becomes readable at the end */
};

static void *run_exchange(void *context)
{
	struct exchange *exchange = context;

	exchange->result = http_send(exchange->http, exchange->request, exchange->reply,
				     exchange->err);
	eventfd_write(exchange->ended, 1);
	return NULL;
}

/* http_send() blocks, so it gets a thread of its own while this one shows the progress. */
static int send_with_progress(const struct invocation *call, const struct question *question,
			      struct exchange exchange)
{
	owned_fd ended = eventfd(0, EFD_CLOEXEC);
	pthread_t thread;

	exchange.ended = ended;

	int code = ended < 0 ? errno : pthread_create(&thread, NULL, run_exchange, &exchange);

	if (ended < 0 || code != 0)
		return error_code(exchange.err, code, "cannot start a thread");
	show_progress_until_readable(call, question, ended);
	pthread_join(thread, NULL);
	return exchange.result;
}

static int send_to_url(const struct invocation *call, const struct question *question,
		       const struct strings *headers, struct http_reply *reply, struct error *err)
{
	const char *base = call->url;
	owned(char) url = text_format("%s%s", base, question->target + text_ends_with(base, "/"));
	const struct http_request request = { question->method,
					      url,
					      headers,
					      question->content,
					      .ca_file = getenv("PADDOCK_CA_FILE"),
					      .patient = !question->impatient };
	owned(http) http = NULL;

	if (!text_after(base, "https://") && !text_after(base, "http://"))
		return error_set(err, FAULT_USAGE,
				 "PADDOCK_URL must start with https:// or http://");

	int result = http_open(&http, err);

	if (result == 0 && question->progress)
		result = send_with_progress(call, question,
					    (struct exchange){ http, &request, reply, err });
	else if (result == 0)
		result = http_send(http, &request, reply, err);
	return result < 0 ? error_wrap(err, "cannot ask the reconciler at PADDOCK_URL") : 0;
}

int transport_send(const struct invocation *call, const struct question *question,
		   struct http_reply *reply, struct error *err)
{
	scoped(strings) headers = { 0 };

	strings_add(&headers, "Content-Type: application/json");
	if (question->token)
		strings_addf(&headers, "Authorization: Bearer %s", question->token);
	if (call->url)
		return send_to_url(call, question, &headers, reply, err);
	return send_to_socket(call, question, &headers, reply, err);
}
