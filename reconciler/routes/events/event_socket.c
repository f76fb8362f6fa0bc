#include "routes/events/event_socket.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/file.h"

/* The second header tells nginx to pass each event on at once. */
#define HEAD \
	"{\"status\": 200, \"headers\": " \
	"{\"Content-Type\": \"text/event-stream\", \"X-Accel-Buffering\": \"no\"}}\n"

enum { LINGER_STEP_MS = 5 };

struct event_socket {
	void (*closed)(void *context);
	void *context;
	int fd;
	sd_event_source *source;
	struct buffer unsent;
	int64_t sent_ms;
};

/* If the other end has closed, the loop reports a hang-up next. */
static void send_unsent(struct event_socket *socket)
{
	ssize_t sent = send(socket->fd, socket->unsent.data, socket->unsent.size,
			    MSG_DONTWAIT | MSG_NOSIGNAL);

	if (sent > 0) {
		buffer_consume(&socket->unsent, (size_t)sent);
		socket->sent_ms = clock_monotonic_ms();
	}
	if (!event_socket_is_behind(socket))
		buffer_release(&socket->unsent);
	sd_event_source_set_io_events(socket->source,
				      event_socket_is_behind(socket) ? EPOLLOUT : 0);
}

static int on_socket(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events, void *context)
{
	struct event_socket *socket = context;

	if (events & (EPOLLHUP | EPOLLERR))
		socket->closed(socket->context);
	else
		send_unsent(socket);
	return 0;
}

int event_socket_new(sd_event *events, void (*closed)(void *context), void *context,
		     struct event_socket **out, int *far_end, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");

	owned_fd theirs = ends[1];
	struct event_socket *socket = xalloc(sizeof(*socket));

	*socket = (struct event_socket){ closed, context, ends[0] };
	shutdown(socket->fd, SHUT_RD);

	int code = sd_event_add_io(events, &socket->source, socket->fd, 0, on_socket, socket);

	if (code < 0) {
		event_socket_free(socket);
		return error_code(err, -code, "cannot watch a socket");
	}
	buffer_add_text(&socket->unsent, HEAD);
	send_unsent(socket);
	*far_end = fd_take(&theirs);
	*out = socket;
	return 0;
}

void event_socket_free(struct event_socket *socket)
{
	sd_event_source_disable_unref(socket->source);
	fd_close(&socket->fd);
	buffer_release(&socket->unsent);
	free(socket);
}

void event_socket_send(struct event_socket *socket, const struct buffer *bytes)
{
	if (bytes->size == 0)
		return;
	buffer_add(&socket->unsent, bytes->data, bytes->size);
	send_unsent(socket);
}

bool event_socket_is_behind(const struct event_socket *socket)
{
	return socket->unsent.size > 0;
}

int64_t event_socket_quiet_ms(const struct event_socket *socket)
{
	return clock_monotonic_ms() - socket->sent_ms;
}

/* The kernel has no event for a socket that has been read to its end. */
void event_socket_linger(const struct event_socket *socket, int64_t deadline_ms)
{
	int unread = 0;

	while (ioctl(socket->fd, SIOCOUTQ, &unread) == 0 && unread > 0 &&
	       clock_left_ms(deadline_ms) > 0)
		clock_sleep_ms(LINGER_STEP_MS);
}
