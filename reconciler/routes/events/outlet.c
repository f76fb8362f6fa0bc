#include "routes/events/outlet.h"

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

struct outlet {
	void (*closed)(void *context);
	void *context;
	int socket;
	sd_event_source *source;
	struct buffer unsent;
	int64_t sent_ms;
};

/* If the other end has closed, the loop reports a hang-up next. */
static void send_unsent(struct outlet *outlet)
{
	ssize_t sent = send(outlet->socket, outlet->unsent.data, outlet->unsent.size,
			    MSG_DONTWAIT | MSG_NOSIGNAL);

	if (sent > 0) {
		buffer_consume(&outlet->unsent, (size_t)sent);
		outlet->sent_ms = clock_monotonic_ms();
	}
	if (!outlet_is_behind(outlet))
		buffer_release(&outlet->unsent);
	sd_event_source_set_io_events(outlet->source, outlet_is_behind(outlet) ? EPOLLOUT : 0);
}

static int on_socket(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events, void *context)
{
	struct outlet *outlet = context;

	if (events & (EPOLLHUP | EPOLLERR))
		outlet->closed(outlet->context);
	else
		send_unsent(outlet);
	return 0;
}

int outlet_new(sd_event *events, void (*closed)(void *context), void *context, struct outlet **out,
	       int *far_end, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");

	owned_fd theirs = ends[1];
	struct outlet *outlet = xalloc(sizeof(*outlet));

	*outlet = (struct outlet){ closed, context, ends[0] };
	shutdown(outlet->socket, SHUT_RD);

	int code = sd_event_add_io(events, &outlet->source, outlet->socket, 0, on_socket, outlet);

	if (code < 0) {
		outlet_free(outlet);
		return error_code(err, -code, "cannot watch a socket");
	}
	buffer_add_text(&outlet->unsent, HEAD);
	send_unsent(outlet);
	*far_end = fd_take(&theirs);
	*out = outlet;
	return 0;
}

void outlet_free(struct outlet *outlet)
{
	sd_event_source_disable_unref(outlet->source);
	fd_close(&outlet->socket);
	buffer_release(&outlet->unsent);
	free(outlet);
}

void outlet_send(struct outlet *outlet, const struct buffer *bytes)
{
	if (bytes->size == 0)
		return;
	buffer_add(&outlet->unsent, bytes->data, bytes->size);
	send_unsent(outlet);
}

bool outlet_is_behind(const struct outlet *outlet)
{
	return outlet->unsent.size > 0;
}

int64_t outlet_quiet_ms(const struct outlet *outlet)
{
	return clock_monotonic_ms() - outlet->sent_ms;
}

/* The kernel has no event for a socket that has been read to its end. */
void outlet_linger(const struct outlet *outlet, int64_t deadline_ms)
{
	int unread = 0;

	while (ioctl(outlet->socket, SIOCOUTQ, &unread) == 0 && unread > 0 &&
	       clock_left_ms(deadline_ms) > 0)
		clock_sleep_ms(LINGER_STEP_MS);
}
