#include "net/flow.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

enum { READ_MAX = 32 << 10 };

bool flow_wants_input(const struct flow *flow)
{
	return !flow->ended && flow->pending.size == 0;
}

bool flow_has_output(const struct flow *flow)
{
	return flow->pending.size > 0;
}

bool flow_read(struct flow *flow, int from)
{
	char bytes[READ_MAX];

	if (!flow_wants_input(flow))
		return true;

	ssize_t size = recv(from, bytes, sizeof(bytes), 0);

	if (size < 0)
		return errno == EAGAIN;
	buffer_add(&flow->raw, bytes, (size_t)size);
	flow->ended = size == 0;
	return true;
}

void flow_pass(struct flow *flow, size_t size)
{
	if (flow->shut)
		size = 0;
	/* Usually all of it passes, and then nothing need be copied. */
	if (size > 0 && size == flow->raw.size && !flow->pending.data) {
		flow->pending = flow->raw;
		flow->raw = (struct buffer){ 0 };
	} else if (size > 0) {
		buffer_add(&flow->pending, flow->raw.data, size);
	}
	buffer_release(&flow->raw);
}

bool flow_write(struct flow *flow, int to)
{
	if (flow_has_output(flow)) {
		ssize_t size = send(to, flow->pending.data, flow->pending.size, MSG_NOSIGNAL);

		if (size < 0)
			return errno == EAGAIN;
		buffer_consume(&flow->pending, (size_t)size);
		if (flow_has_output(flow))
			return true;
		/* An idle connection holds no memory. */
		buffer_release(&flow->pending);
	}
	if (flow->ended && !flow->shut) {
		shutdown(to, SHUT_WR);
		flow->shut = true;
	}
	return true;
}

void flow_discard(struct flow *flow)
{
	flow_release(flow);
	flow->shut = true;
}

void flow_reset_on_close(int fd)
{
	const struct linger reset = { .l_onoff = 1 };

	setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
}

void flow_disable_nagle(int fd)
{
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
}

void flow_release(struct flow *flow)
{
	buffer_release(&flow->raw);
	buffer_release(&flow->pending);
}
