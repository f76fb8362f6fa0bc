#include "helpers/forwarder/connection.h"

#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/un.h>

#include "base/clock.h"
#include "base/file.h"
#include "supervision/traffic.h"

#define UNAVAILABLE \
	"HTTP/1.1 503 Service Unavailable\r\nContent-Type: text/plain\r\nContent-Length: 26\r\n" \
	"Retry-After: 5\r\nConnection: close\r\n\r\nThe service is not ready.\n"

/* How long a client has to close its half once nothing more will be sent to it. */
enum { DECLINED_PATIENCE_MS = 2000, FINISHED_PATIENCE_MS = 60000 };

/* A socket that nothing is asked of is taken out, or its hang-up would spin the loop. */
static void watch(struct end *end, bool input, bool output)
{
	struct epoll_event event = { (input ? EPOLLIN : 0) | (output ? EPOLLOUT : 0), { end } };
	int change = !event.events ? EPOLL_CTL_DEL : end->watched ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;

	if (end->fd >= 0 && event.events != end->watched &&
	    epoll_ctl(end->connection->epoll, change, end->fd, &event) < 0)
		end->connection->stage = STAGE_OVER;
	end->watched = end->fd >= 0 ? event.events : 0;
}

static void watch_both(struct connection *connection)
{
	const struct flow *up = &connection->up, *down = &connection->down;

	if (connection->stage == STAGE_HELD || connection->stage == STAGE_CONNECTING) {
		watch(&connection->client, false, false);
		watch(&connection->server, false, true);
	} else if (connection->stage != STAGE_OVER) {
		watch(&connection->client, flow_wants_input(up), flow_has_output(down));
		watch(&connection->server, flow_wants_input(down), flow_has_output(up));
	}
}

struct connection *connection_new(int epoll, int client)
{
	struct connection *connection = xalloc(sizeof(*connection));

	*connection = (struct connection){ STAGE_HELD, clock_monotonic_ms(), epoll,
					   .client = { connection, client },
					   .server = { connection, -1 } };
	flow_disable_nagle(client);
	return connection;
}

static void leave_backend(struct connection *connection)
{
	fd_close(&connection->server.fd);
	connection->server.watched = 0;
	if (connection->backend)
		backend_leave(take(connection->backend));
}

void connection_free(struct connection *connection)
{
	leave_backend(connection);
	fd_close(&connection->client.fd);
	flow_release(&connection->up);
	flow_release(&connection->down);
	exchange_release(&connection->exchange);
	free(connection);
}

static void hold(struct connection *connection)
{
	leave_backend(connection);
	connection->stage = STAGE_HELD;
}

static int connect_to(int socket, const struct backend *backend)
{
	static const struct sockaddr_un link = { AF_UNIX, TRAFFIC_MOUNT "/" TRAFFIC_LINK_SOCKET };
	const struct sockaddr_in instance = {
		.sin_family = AF_INET,
		.sin_port = htons((uint16_t)(backend->port ? backend->port : backend->state.port)),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};

	return backend->is_link ? connect(socket, &link, sizeof(link)) :
				  connect(socket, &instance, sizeof(instance));
}

/* On a non-blocking socket, each further connect() tells how far the first has come. */
static void continue_connecting(struct connection *connection)
{
	if (connect_to(connection->server.fd, connection->backend) == 0 || errno == EISCONN) {
		connection->stage = STAGE_RELAYING;
	} else if (errno != EINPROGRESS && errno != EALREADY) {
		backend_note_refusal(connection->backend);
		hold(connection);
	}
}

void connection_dial(struct connection *connection, struct backends *backends)
{
	while (connection->stage == STAGE_HELD &&
	       (connection->backend = backends_choose(backends, connection->client.fd))) {
		connection->stage = STAGE_CONNECTING;
		connection->server.fd = socket(connection->backend->is_link ? AF_UNIX : AF_INET,
					       SOCK_STREAM | SOCK_NONBLOCK, 0);
		flow_disable_nagle(connection->server.fd);
		/* Over loopback, the second call nearly always has the result. */
		for (int calls = 0; calls < 2 && connection->stage == STAGE_CONNECTING; calls++)
			continue_connecting(connection);
	}
	watch_both(connection);
}

void connection_decline(struct connection *connection)
{
	connection->stage = STAGE_DECLINING;
	connection->since_ms = clock_monotonic_ms();
	connection->exchange.is_http = false;
	flow_discard(&connection->up);
	watch_both(connection);
}

static void read_from_client(struct connection *connection)
{
	struct flow *up = &connection->up;

	if (!flow_read(up, connection->client.fd)) {
		connection->stage = STAGE_OVER;
		return;
	}
	exchange_add_from_client(&connection->exchange, up->raw.data, up->raw.size);
	flow_pass(up, up->raw.size);
}

static void read_from_server(struct connection *connection)
{
	struct flow *down = &connection->down;
	bool had_ended = down->ended;

	if (!flow_read(down, connection->server.fd)) {
		flow_reset_on_close(connection->client.fd);
		connection->stage = STAGE_OVER;
		return;
	}
	if (down->ended && !had_ended)
		connection->since_ms = clock_monotonic_ms();
	exchange_add_from_server(&connection->exchange, down->raw.data, down->raw.size);
	flow_pass(down, down->raw.size);
}

/* Only once the client has sent a request is it known to speak HTTP. */
static void answer_declined(struct connection *connection)
{
	struct flow *down = &connection->down;

	if (connection->exchange.is_http && !down->ended)
		buffer_add_text(&down->pending, UNAVAILABLE);
	down->ended = connection->exchange.is_http || connection->exchange.opaque ||
		      connection->up.ended;
}

static void relay(struct connection *connection, const struct end *end)
{
	struct flow *up = &connection->up, *down = &connection->down;

	(end == &connection->client ? read_from_client : read_from_server)(connection);
	if (connection->stage == STAGE_OVER)
		return;
	if (connection->stage == STAGE_DECLINING)
		answer_declined(connection);
	/* A server may stop reading and still have an answer, such as "too large". */
	if (!flow_write(up, connection->server.fd))
		flow_discard(up);
	if (!flow_write(down, connection->client.fd) || (up->ended && up->shut && down->shut))
		connection->stage = STAGE_OVER;
}

void connection_advance(struct connection *connection, const struct end *end)
{
	if (connection->stage == STAGE_CONNECTING)
		continue_connecting(connection);
	else if (connection->stage == STAGE_RELAYING || connection->stage == STAGE_DECLINING)
		relay(connection, end);
	watch_both(connection);
}

static bool can_move(const struct connection *connection)
{
	const struct flow *up = &connection->up, *down = &connection->down;

	return exchange_can_move(&connection->exchange) && flow_wants_input(up) && !up->shut &&
	       flow_wants_input(down);
}

/*
 * While no other instance is ready, new connections are held for as long as this one is waited for.
 * So one that may last for hours, such as a WebSocket, is waited for only if that delays nobody.
 */
bool connection_drain(struct connection *connection, bool others_are_ready)
{
	const struct exchange *exchange = &connection->exchange;

	if (connection->stage == STAGE_CONNECTING || can_move(connection)) {
		if (connection->stage == STAGE_RELAYING)
			connection->since_ms = clock_monotonic_ms();
		hold(connection);
		watch_both(connection);
		return false;
	}
	if (connection->down.ended)
		return false;
	return exchange_is_busy(exchange) || flow_has_output(&connection->down) ||
	       (exchange->opaque && others_are_ready);
}

void connection_expire(struct connection *connection)
{
	bool declined = connection->stage == STAGE_DECLINING;
	/* After a half-close by the server, a client may go on sending for as long as it likes. */
	bool finished = connection->down.shut &&
			(connection->up.shut || !connection->exchange.opaque);

	if ((declined || finished) &&
	    clock_left_ms(connection->since_ms +
			  (declined ? DECLINED_PATIENCE_MS : FINISHED_PATIENCE_MS)) == 0)
		connection->stage = STAGE_OVER;
}
