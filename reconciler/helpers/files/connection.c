#include "helpers/files/connection.h"

#include <poll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"

enum { TIMEOUT_MS = 30000, TURN_BYTES = 1 << 20 };

void connection_init(struct connection *connection, int fd)
{
	*connection = (struct connection){
		.fd = fd,
		.deadline_ms = clock_monotonic_ms() + TIMEOUT_MS,
		.response.file = -1,
	};
}

void connection_release(struct connection *connection)
{
	fd_close(&connection->fd);
	buffer_release(&connection->input);
	response_release(&connection->response);
}

void connection_limit_wait(struct connection *connection, int64_t deadline_ms)
{
	if (connection->stage != CONNECTION_WRITING)
		connection->deadline_ms = MIN(connection->deadline_ms, deadline_ms);
}

short connection_events(const struct connection *connection)
{
	return connection->stage == CONNECTION_WRITING ? POLLOUT : POLLIN;
}

static void consider_input(struct connection *connection, const struct site *site)
{
	scoped(request) request = { 0 };
	enum status status = request_parse(connection->input.data, connection->input.size,
					   &request);

	if (status == STATUS_INCOMPLETE)
		return;
	response_make(site, &request, status, &connection->response);
	log_info("%d %s", connection->response.status, request.line ? request.line : "-");
	connection->stage = CONNECTION_WRITING;
}

static ssize_t receive(struct connection *connection, const struct site *site)
{
	char bytes[4096];
	ssize_t count = read(connection->fd, bytes, sizeof(bytes));

	if (count > 0 && connection->stage == CONNECTION_READING) {
		buffer_add(&connection->input, bytes, (size_t)count);
		consider_input(connection, site);
	}
	return count;
}

static ssize_t transmit(struct connection *connection)
{
	struct response *response = &connection->response;
	ssize_t count;

	if (response->head.size > 0) {
		/* MSG_MORE lets the head share a packet with the start of the file. */
		count = send(connection->fd, response->head.data, response->head.size,
			     response->offset < response->end ? MSG_MORE : 0);
		if (count > 0)
			buffer_consume(&response->head, (size_t)count);
	} else {
		count = sendfile(connection->fd, response->file, &response->offset,
				 (size_t)MIN(response->end - response->offset, TURN_BYTES));
	}
	if (count <= 0)
		return count;
	connection->deadline_ms = clock_monotonic_ms() + TIMEOUT_MS;
	if (response->head.size == 0 && response->offset == response->end) {
		shutdown(connection->fd, SHUT_WR);
		connection->stage = CONNECTION_DRAINING;
	}
	return count;
}

bool connection_advance(struct connection *connection, const struct site *site)
{
	ssize_t count = connection->stage == CONNECTION_WRITING ? transmit(connection) :
								  receive(connection, site);

	return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}
