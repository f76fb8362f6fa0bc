#include "cli/client/transport.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/socket.h"
#include "base/text.h"
#include "cli/client/curl_connection.h"
#include "model/layout.h"

enum { REPLY_MAX = 256 << 20, TIME_LIMIT_MS = 5000 };

static int connect_to_socket(const struct invocation *cli, struct error *err)
{
	owned(char) path = layout_path(cli->data_dir, LAYOUT_SOCKET);
	int fd = socket_connect(path);

	if (fd >= 0)
		return fd;
	if (errno != ENOENT && errno != ECONNREFUSED)
		return error_errno(err, "cannot connect to '%s'", path);
	error_set(err, FAULT_TRANSIENT, "the reconciler is not running on '%s'", cli->data_dir);
	return error_hint(err, "start it with 'systemctl start paddock' or 'paddock serve --repo "
			       "URL', or name its directory with --data-dir");
}

/* It speaks HTTP/1.0, so that the reply is whatever comes before the connection closes. */
static int write_request(int fd, const struct transport_request *request,
			 const struct strings *headers)
{
	const char *content = request->content ? request->content : "";
	owned(char) lines = strings_join(headers, "\r\n");
	owned(char) text = text_format("%s %s HTTP/1.0\r\n%s\r\nContent-Length: %zu\r\n\r\n%s",
				       request->method, request->target, lines, strlen(content),
				       content);

	for (const char *rest = text; *rest;) {
		ssize_t sent = TEMP_FAILURE_RETRY(send(fd, rest, strlen(rest), MSG_NOSIGNAL));

		/* A refusal can come before the end of the request, and is there to be read. */
		if (sent < 0)
			return errno == EPIPE || errno == ECONNRESET ? 0 : -1;
		rest += sent;
	}
	return 0;
}

static int read_reply(int fd, struct transport_reply *reply, struct error *err)
{
	scoped(buffer) text = { 0 };

	if (fd_read_all(fd, REPLY_MAX, &text) < 0 && errno != ECONNRESET)
		return error_errno(err, "cannot read the reconciler's answer");

	const char *status = strchr(buffer_text(&text), ' ');
	const char *body = strstr(buffer_text(&text), "\r\n\r\n");

	if (!status || !body)
		return error_set(err, FAULT_TRANSIENT, "the reconciler ended before it answered");
	reply->status = strtol(status, NULL, 10);
	buffer_add_text(&reply->body, body);
	return 0;
}

static bool is_readable_within(int fd, int timeout_ms)
{
	return TEMP_FAILURE_RETRY(poll(&(struct pollfd){ fd, POLLIN }, 1, timeout_ms)) != 0;
}

static void show_progress_until_readable(const struct invocation *cli,
					 const struct transport_request *request, int fd)
{
	while (!is_readable_within(fd, clock_left_ms(request->progress->due_ms)))
		request->show_progress(cli, request->progress);
}

/* This does not use curl, whose loading would take longer than most commands do. */
static int send_to_socket(const struct invocation *cli, const struct transport_request *request,
			  const struct strings *headers, struct transport_reply *reply,
			  struct error *err)
{
	owned_fd fd = connect_to_socket(cli, err);

	if (fd < 0)
		return -1;
	if (write_request(fd, request, headers) < 0)
		return error_errno(err, "cannot ask the reconciler");
	if (request->progress)
		show_progress_until_readable(cli, request, fd);
	if (request->has_time_limit && !is_readable_within(fd, TIME_LIMIT_MS))
		return error_set(err, FAULT_TRANSIENT, "the reconciler does not answer");
	return read_reply(fd, reply, err);
}

/* A request that waits for its reply. */
struct waiting {
	const struct invocation *cli;
	const struct transport_request *request;
};

static void show_progress_if_due(const void *context)
{
	const struct waiting *waiting = context;

	if (progress_is_due(waiting->request->progress))
		waiting->request->show_progress(waiting->cli, waiting->request->progress);
}

static int ask_through_curl(const struct invocation *cli, const struct transport_request *request,
			    const struct strings *headers, struct transport_reply *reply,
			    struct error *err)
{
	owned(char) url = text_format("%s%s", cli->url,
				      request->target + text_ends_with(cli->url, "/"));
	const struct waiting waiting = { cli, request };
	const struct curl_request http = { request->method,
					   url,
					   headers,
					   request->content,
					   .reply_max = REPLY_MAX,
					   .has_time_limit = request->has_time_limit,
					   .waiting = request->progress ? show_progress_if_due :
									  NULL,
					   .context = &waiting };

	return curl_connection_ask(&http, &reply->status, &reply->body, err);
}

static int check_url(const char *url, struct error *err)
{
	if (text_after(url, "https://") || text_after(url, "http://"))
		return 0;
	return error_set(err, FAULT_USAGE, "PADDOCK_URL must start with https:// or http://");
}

static int send_to_url(const struct invocation *cli, const struct transport_request *request,
		       const struct strings *headers, struct transport_reply *reply,
		       struct error *err)
{
	if (check_url(cli->url, err) < 0)
		return -1;
	if (ask_through_curl(cli, request, headers, reply, err) < 0)
		return error_wrap(err, "cannot ask the reconciler at PADDOCK_URL");
	return 0;
}

void transport_reply_release(struct transport_reply *reply)
{
	buffer_release(&reply->body);
}

int transport_send(const struct invocation *cli, const struct transport_request *request,
		   struct transport_reply *reply, struct error *err)
{
	scoped(strings) headers = { 0 };

	strings_add(&headers, "Content-Type: application/json");
	if (request->token)
		strings_addf(&headers, "Authorization: Bearer %s", request->token);
	if (cli->url)
		return send_to_url(cli, request, &headers, reply, err);
	return send_to_socket(cli, request, &headers, reply, err);
}

int transport_connect(const struct invocation *cli, struct carrier *carrier, struct error *err)
{
	if (!cli->url) {
		*carrier = (struct carrier){ connect_to_socket(cli, err) };
		return carrier->fd < 0 ? -1 : 0;
	}
	if (check_url(cli->url, err) < 0)
		return -1;
	if (curl_connection_open(cli->url, carrier, err) < 0)
		return error_wrap(err, "cannot reach the reconciler at PADDOCK_URL");
	return 0;
}

void carrier_release(struct carrier *carrier)
{
	if (carrier->context)
		curl_connection_close(carrier);
	else
		fd_close(&carrier->fd);
}
