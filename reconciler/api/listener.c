#include "api/listener.h"

#include <sys/socket.h>

#include "api/exchange.h"

#define TLS_VERSIONS "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

enum {
	IDLE_TIMEOUT_S = 30,
	ROOT_CONNECTIONS_MAX = 512,
	/* There is also room for those who were shown out, and are not yet closed. */
	CONNECTIONS_MAX = ROOT_CONNECTIONS_MAX + CROWD_SEATS_MAX + 2 * CROWD_STANDING_MAX,
};

int listener_socket_of(struct MHD_Connection *connection)
{
	return mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

struct ucred listener_peer_of(const struct listener *listener, struct MHD_Connection *connection)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (listener->door == DOOR_TCP ||
	    getsockopt(listener_socket_of(connection), SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
		return (struct ucred){ .uid = (uid_t)-1 };
	return peer;
}

static void run(void *context)
{
	struct listener *listener = context;
	MHD_UNSIGNED_LONG_LONG timeout_ms = 0;

	mhd.run(listener->http);
	if (mhd.get_timeout(listener->http, &timeout_ms) == MHD_YES)
		alarm_set(&listener->due, (int64_t)timeout_ms);
}

static int on_ready(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events UNUSED,
		    void *context)
{
	run(context);
	return 0;
}

/* Called for the headers, for each piece of the body, at its end, and again after a resume. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version UNUSED,
				  const char *piece, size_t *piece_size, void **state)
{
	size_t size = *piece_size;

	if (!*state) {
		*state = exchange_new(context, connection, method, path);
		return exchange_begin(*state);
	}
	*piece_size = 0;
	return size > 0 ? exchange_add(*state, piece, size) : exchange_finish(*state);
}

static void on_completed(void *context UNUSED, struct MHD_Connection *connection UNUSED,
			 void **state, enum MHD_RequestTerminationCode code UNUSED)
{
	exchange_free(take(*state));
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state UNUSED,
			  enum MHD_ConnectionNotificationCode code)
{
	struct listener *listener = context;
	int fd = listener_socket_of(connection);
	uid_t uid = listener_peer_of(listener, connection).uid;

	if (code == MHD_CONNECTION_NOTIFY_CLOSED)
		crowd_leave(&listener->crowd, fd);
	else if (uid != 0)
		crowd_enter(&listener->crowd, fd, uid);
}

static struct MHD_Daemon *start(struct listener *listener, int fd, const struct tls *tls)
{
	struct MHD_OptionItem secure[] = {
		{ tls ? MHD_OPTION_HTTPS_PRIORITIES : MHD_OPTION_END, 0, TLS_VERSIONS },
		{ MHD_OPTION_HTTPS_MEM_CERT, 0, tls ? tls->certificate.data : NULL },
		{ MHD_OPTION_HTTPS_MEM_KEY, 0, tls ? tls->key.data : NULL },
		{ MHD_OPTION_END },
	};

	return mhd.start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (tls ? MHD_USE_TLS : 0),
				0, NULL, NULL, on_request, listener, MHD_OPTION_LISTEN_SOCKET, fd,
				MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
				MHD_OPTION_NOTIFY_CONNECTION, on_connection, listener,
				MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S,
				MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS_MAX,
				MHD_OPTION_ARRAY, secure, MHD_OPTION_END);
}

int listener_new(struct daemon *daemon, int fd, enum door door, const struct tls *tls,
		 struct listener **out, struct error *err)
{
	owned(listener) listener = xalloc(sizeof(*listener));

	listener->daemon = daemon;
	listener->door = door;
	alarm_init(&listener->due, loop_events(daemon->loop), run, listener);
	listener->http = start(listener, fd, tls);
	if (!listener->http)
		return error_errno(err, "cannot serve HTTP");

	int events = mhd.get_daemon_info(listener->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	int code = sd_event_add_io(loop_events(daemon->loop), &listener->ready, events, EPOLLIN,
				   on_ready, listener);

	if (code < 0)
		return error_code(err, code, "cannot serve HTTP");
	*out = take(listener);
	return 0;
}

void listener_free(struct listener *listener)
{
	if (!listener)
		return;
	sd_event_source_disable_unref(listener->ready);
	if (listener->http) {
		/* One turn resumes those that were told of the stop, and one answers them. */
		mhd.run(listener->http);
		mhd.run(listener->http);
		mhd.stop_daemon(listener->http);
	}
	alarm_release(&listener->due);
	crowd_release(&listener->crowd);
	free(listener);
}
