#include "api/http_server.h"

#include <sys/socket.h>

#include "api/browser.h"
#include "api/exchange.h"
#include "base/json_bytes.h"
#include "loop/alarm.h"

#define TLS_VERSIONS "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

enum { IDLE_TIMEOUT_S = 30 };

struct http_server {
	struct exchanges exchanges;
	struct MHD_Daemon *library; /* NULL until MESSAGE_SETUP */
	sd_event_source *library_ready;
	struct alarm library_due;
	struct buffer certificate, key;
	struct connection arriving; /* the id and the user of the connection that is being added */
	struct error failure;	    /* why the loop was ended */
};

static void run_library(void *context)
{
	struct http_server *server = context;
	MHD_UNSIGNED_LONG_LONG timeout_ms = 0;

	MHD_run(server->library);
	if (MHD_get_timeout(server->library, &timeout_ms) == MHD_YES)
		alarm_set(&server->library_due, (int64_t)timeout_ms);
}

static int on_library_ready(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events UNUSED,
			    void *context)
{
	run_library(context);
	return 0;
}

/* The state of a request for a file of the console, where any other request has its exchange. */
static char console_request;

/* Called for the headers, for each piece of the body, at its end, and again after a resume. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *http, const char *path,
				  const char *method, const char *version UNUSED, const char *piece,
				  size_t *piece_size, void **state)
{
	struct http_server *server = context;
	struct connection *connection =
		MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
	size_t size = *piece_size;

	/* The library would close the connection after a response to the first of these calls. */
	if (*state == &console_request)
		return size > 0 ? MHD_NO : browser_send_console(http, path);
	if (!*state && server->exchanges.entrance != ENTRANCE_CONTROL &&
	    browser_wants_console(method, path)) {
		exchanges_note_other_request(&server->exchanges, connection);
		*state = &console_request;
		return MHD_YES;
	}
	if (!*state && browser_is_cross_origin(http, method, path))
		return browser_refuse_cross_origin(http);
	if (!*state)
		*state = exchange_new(&server->exchanges, connection, method, path);
	*piece_size = 0;
	return size > 0 ? exchange_add(*state, piece, size) : exchange_continue(*state);
}

static void on_completed(void *context UNUSED, struct MHD_Connection *http UNUSED, void **state,
			 enum MHD_RequestTerminationCode code UNUSED)
{
	if (*state != &console_request)
		exchange_free(*state);
	*state = NULL;
}

static void report_closed(const struct http_server *server, uint64_t id)
{
	if (server->exchanges.entrance != ENTRANCE_TCP)
		channel_send(server->exchanges.channel, (struct api_message){ MESSAGE_CLOSED, id });
}

static void on_connection(void *context, struct MHD_Connection *http, void **state,
			  enum MHD_ConnectionNotificationCode code)
{
	struct http_server *server = context;
	struct connection *connection = *state;

	if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
		anonymous_remove(&server->exchanges.anonymous, connection->fd);
		report_closed(server, connection->id);
		free(connection);
		return;
	}
	*state = connection = xalloc(sizeof(*connection));
	*connection = server->arriving;
	connection->http = http;
	connection->fd =
		MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	exchanges_note_connection(&server->exchanges, connection);
}

static struct MHD_Daemon *start_library(struct http_server *server, int listener)
{
	bool tls = server->key.size > 0;
	struct MHD_OptionItem options[] = {
		{ MHD_OPTION_CONNECTION_MEMORY_LIMIT,
		  server->exchanges.entrance == ENTRANCE_SOCKET ? SOCKET_HEADER_MEMORY :
								  HEADER_MEMORY },
		{ listener ? MHD_OPTION_LISTEN_SOCKET : MHD_OPTION_END, listener },
		{ tls ? MHD_OPTION_HTTPS_PRIORITIES : MHD_OPTION_END, 0, TLS_VERSIONS },
		{ MHD_OPTION_HTTPS_MEM_CERT, 0, server->certificate.data },
		{ MHD_OPTION_HTTPS_MEM_KEY, 0, server->key.data },
		{ MHD_OPTION_END },
	};
	unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (tls ? MHD_USE_TLS : 0) |
			 (listener ? 0 : MHD_USE_NO_LISTEN_SOCKET);

	return MHD_start_daemon(flags, 0, NULL, NULL, on_request, server,
				MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
				MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
				MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S,
				MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS_MAX,
				MHD_OPTION_ARRAY, options, MHD_OPTION_END);
}

static int set_up(struct http_server *server, struct api_message *setup, struct error *err)
{
	if (json_get_bytes(setup->fields, "certificate", &server->certificate, err) < 0 ||
	    json_get_bytes(setup->fields, "key", &server->key, err) < 0)
		return -1;
	server->library = start_library(server, setup->fd);
	setup->fd = 0;
	if (!server->library)
		return error_set(err, FAULT_TRANSIENT, "libmicrohttpd does not start%s",
				 server->key.size ? " with the certificate and key of 'tls'" : "");

	int fd = MHD_get_daemon_info(server->library, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	int code = sd_event_add_io(server->exchanges.events, &server->library_ready, fd, EPOLLIN,
				   on_library_ready, server);

	if (code < 0)
		return error_code(err, code, "cannot watch libmicrohttpd");
	channel_send(server->exchanges.channel, (struct api_message){ MESSAGE_PONG });
	return 0;
}

/* The message lacks its descriptor if this process had no room for another. */
static void add_connection(struct http_server *server, struct api_message *message)
{
	const struct sockaddr unnamed = { AF_UNIX };

	server->arriving = (struct connection){
		.id = message->id, .uid = (uid_t)json_get_number(message->fields, "uid")
	};
	/* The library closes the socket if it fails. */
	if (!message->fd ||
	    MHD_add_connection(server->library, message->fd, &unnamed, sizeof(unnamed)) != MHD_YES)
		report_closed(server, message->id);
	message->fd = 0;
}

static int handle(struct http_server *server, struct api_message *message, struct error *err)
{
	switch (message->kind) {
	case MESSAGE_SETUP:
		return set_up(server, message, err);
	case MESSAGE_CONNECTION:
		add_connection(server, message);
		return 0;
	case MESSAGE_ADMIT:
	case MESSAGE_ANSWER:
	case MESSAGE_STREAM:
		return exchanges_receive(&server->exchanges, message, err);
	case MESSAGE_PING:
		channel_send(server->exchanges.channel, (struct api_message){ MESSAGE_PONG });
		return 0;
	case MESSAGE_HEAD:
	case MESSAGE_BODY:
	case MESSAGE_HANGUP:
	case MESSAGE_END:
	case MESSAGE_CLOSED:
	case MESSAGE_PONG:
		break;
	}
	return error_set(err, FAULT_INPUT, "the reconciler has sent a message of the wrong kind");
}

static void on_readable(void *context)
{
	struct http_server *server = context;
	scoped(api_message) message = { 0 };
	int received = channel_receive(server->exchanges.channel, &message, &server->failure);

	if (received < 0 || (received > 0 && handle(server, &message, &server->failure) < 0))
		sd_event_exit(server->exchanges.events, 0);
	/* Nothing else makes the library look at a connection that was added or resumed. */
	if (server->library)
		run_library(server);
}

int http_server_run(enum entrance entrance, int reconciler, struct error *err)
{
	/* It lasts until the process ends, and the kernel then closes the connections. */
	static struct http_server server;
	const struct channel_options options = { .trusts_peer = true, on_readable, &server };
	int code = sd_event_new(&server.exchanges.events);

	if (code < 0)
		return error_code(err, code, "cannot set up the event loop");
	server.exchanges.entrance = entrance;
	server.exchanges.library_due = &server.library_due;
	alarm_init(&server.library_due, server.exchanges.events, run_library, &server);
	if (channel_new(server.exchanges.events, reconciler, &options, &server.exchanges.channel,
			err) < 0)
		return -1;
	code = sd_event_loop(server.exchanges.events);
	if (code < 0)
		return error_code(err, code, "the event loop failed");
	if (server.failure.kind == FAULT_MISSING)
		return 0;
	*err = server.failure;
	return -1;
}
