#include "helpers/egress/connection.h"

#include <netdb.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "net/head.h"

#define BAD_REQUEST "400 Bad Request"
#define FORBIDDEN "403 Forbidden"
#define BAD_GATEWAY "502 Bad Gateway"

enum { CLIENT, SERVER };

static void enter_stage(struct connection *connection, enum stage stage)
{
	static const int64_t patience_s[STAGE_OVER + 1] = {
		[STAGE_READING] = 30,	 [STAGE_RESOLVING] = 30, [STAGE_CONNECTING] = 10,
		[STAGE_RELAYING] = 3600, [STAGE_DECLINING] = 5,
	};

	connection->stage = stage;
	connection->deadline_ms = clock_monotonic_ms() + patience_s[stage] * 1000;
}

void connection_init(struct connection *connection, int client)
{
	*connection = (struct connection){ .client = client, .server = -1 };
	flow_disable_nagle(client);
	enter_stage(connection, STAGE_READING);
}

void connection_release(struct connection *connection)
{
	fd_close(&connection->client);
	fd_close(&connection->server);
	flow_release(&connection->up);
	flow_release(&connection->down);
}

static void reset_connection(struct connection *connection)
{
	flow_reset_on_close(connection->client);
	enter_stage(connection, STAGE_OVER);
}

/* Logs a refusal at a limited rate, so that a stack cannot fill the journal with refusals. */
static void log_refusal(const char *line)
{
	enum { PERIOD_MS = 10000, LINES_MAX = 500 };
	static int64_t period_ends_ms, lines;

	if (clock_left_ms(period_ends_ms) == 0) {
		period_ends_ms = clock_monotonic_ms() + PERIOD_MS;
		lines = 0;
	}
	if (++lines <= LINES_MAX)
		log_info("%s", line);
	else if (lines == LINES_MAX + 1)
		log_info("paddock: over the log cap; refusals are not logged for up to %d s",
			 PERIOD_MS / 1000);
}

/* Logs why the request is declined, and tells the client if that is still possible. */
static void decline(struct connection *connection, const char *status, const char *reason)
{
	const struct destination *destination = &connection->request.destination;
	owned(char) subject = text_equal(status, BAD_REQUEST) ? text_copy("a request") :
								destination_format(destination, 0);
	const char *verb = text_equal(status, BAD_GATEWAY) ? "cannot reach" : "refused";
	owned(char) line = text_format("%s %s: %s", verb, subject, reason);

	log_refusal(line);
	if (connection->answered) {
		reset_connection(connection);
		return;
	}
	fd_close(&connection->server);
	flow_discard(&connection->up);
	buffer_printf(&connection->down.pending,
		      "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
		      "Connection: close\r\n\r\n%s\n",
		      status, strlen(line) + 1, line);
	connection->down.ended = true;
	enter_stage(connection, STAGE_DECLINING);
}

static bool check_name(struct connection *connection, const struct rules *rules)
{
	if (rules_allow(rules, &connection->request.destination))
		return true;
	decline(connection, FORBIDDEN, "it is not listed in 'egress'");
	return false;
}

static const char *reason_to_refuse(const struct connection *connection, size_t index,
				    const struct rules *rules)
{
	const struct candidate *candidate = &connection->lookup.items[index];

	return rules_forbid(rules, &candidate->address, connection->request.destination.port,
			    candidate->own);
}

static void decline_address(struct connection *connection, size_t index, const struct rules *rules)
{
	owned(char) address = address_format(&connection->lookup.items[index].address);
	owned(char) reason =
		text_format("the address %s is %s, and the host's 'limits.egress' does not list it "
			    "with this port",
			    address, reason_to_refuse(connection, index, rules));

	decline(connection, FORBIDDEN, reason);
}

static int dial(const struct address *address, uint16_t port)
{
	union endpoint endpoint;
	socklen_t length = address_to_socket(address, port, &endpoint);
	owned_fd fd = socket(endpoint.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK, 0);

	if (fd < 0 || (connect(fd, &endpoint.any, length) < 0 && errno != EINPROGRESS))
		return -1;
	flow_disable_nagle(fd);
	return fd_take(&fd);
}

/*
 * The only place that connects: to the very address that it has just checked, and never to a
 * name. `failure` is the errno value of the attempt before, or 0 if there was none.
 */
static void connect_from(struct connection *connection, size_t first, int failure,
			 const struct rules *rules)
{
	fd_close(&connection->server);
	for (size_t i = first; i < connection->lookup.count; i++) {
		if (reason_to_refuse(connection, i, rules))
			continue;
		connection->server = dial(&connection->lookup.items[i].address,
					  connection->request.destination.port);
		if (connection->server >= 0) {
			connection->chosen = i;
			enter_stage(connection, STAGE_CONNECTING);
			return;
		}
		failure = errno;
	}
	if (failure)
		decline(connection, BAD_GATEWAY, strerror(failure));
	else
		decline_address(connection, first, rules);
}

static void read_request(struct connection *connection, const struct rules *rules)
{
	struct flow *up = &connection->up;

	if (!flow_read(up, connection->client) || up->ended) {
		enter_stage(connection, STAGE_OVER);
		return;
	}

	size_t size = head_size(up->raw.data, up->raw.size);

	if (size == 0 && up->raw.size <= HEAD_MAX)
		return;

	const char *fault = request_parse(up->raw.data, size ? size : up->raw.size,
					  &connection->request, &up->pending);

	if (fault) {
		decline(connection, BAD_REQUEST, fault);
		return;
	}
	buffer_consume(&up->raw, size);
	/* Check the name before the lookup, since a DNS query can itself carry data out. */
	if (!check_name(connection, rules))
		return;
	connection->server = lookup_start(&connection->request.destination);
	if (connection->server < 0)
		decline(connection, BAD_GATEWAY, strerror(errno));
	else
		enter_stage(connection, STAGE_RESOLVING);
}

static void finish_lookup(struct connection *connection, const struct rules *rules)
{
	lookup_finish(connection->server, &connection->lookup);
	if (connection->lookup.failure)
		decline(connection, BAD_GATEWAY, gai_strerror(connection->lookup.failure));
	else
		connect_from(connection, 0, 0, rules);
}

static void relay_up(struct connection *connection)
{
	struct flow *up = &connection->up;

	if (!flow_read(up, connection->client)) {
		enter_stage(connection, STAGE_OVER);
		return;
	}
	flow_pass(up, body_take(&connection->request.body, up->raw.data, up->raw.size));
	/* A server may stop reading and still have an answer, such as "too large". */
	if (!flow_write(up, connection->server))
		flow_discard(&connection->up);
}

/* Rewrites the heads that have come in, up to the final one. False if one is malformed. */
static bool forward_heads(struct connection *connection)
{
	struct flow *down = &connection->down;

	while (!connection->answered) {
		size_t size = head_size(down->raw.data, down->raw.size);

		if (size == 0)
			return !down->ended && down->raw.size <= HEAD_MAX;

		unsigned status = request_forward_answer(down->raw.data, size, &down->pending);

		if (status == 0)
			return false;
		buffer_consume(&down->raw, size);
		connection->answered = status >= 200;
	}
	return true;
}

static void read_down(struct connection *connection)
{
	struct flow *down = &connection->down;

	if (!flow_read(down, connection->server))
		decline(connection, BAD_GATEWAY, strerror(errno));
	else if (!forward_heads(connection))
		decline(connection, BAD_GATEWAY, "its answer is not HTTP/1");
	else if (connection->answered)
		flow_pass(down, down->raw.size);
}

static void relay(struct connection *connection)
{
	if (connection->stage == STAGE_RELAYING) {
		enter_stage(connection, STAGE_RELAYING);
		read_down(connection);
	}
	if (connection->stage == STAGE_OVER)
		return;
	relay_up(connection);
	if (!flow_write(&connection->down, connection->client) ||
	    (connection->up.ended && connection->up.shut && connection->down.shut))
		enter_stage(connection, STAGE_OVER);
}

static void finish_connecting(struct connection *connection, const struct rules *rules)
{
	int failure = 0;

	if (getsockopt(connection->server, SOL_SOCKET, SO_ERROR, &failure,
		       &(socklen_t){ sizeof(failure) }) < 0)
		failure = errno;
	if (failure) {
		connect_from(connection, connection->chosen + 1, failure, rules);
		return;
	}
	if (connection->request.tunnel) {
		buffer_add_text(&connection->down.pending,
				"HTTP/1.1 200 Connection established\r\n\r\n");
		connection->answered = true;
	}
	enter_stage(connection, STAGE_RELAYING);
	relay(connection);
}

static void give_up(struct connection *connection, const struct rules *rules)
{
	if (connection->stage == STAGE_RESOLVING)
		decline(connection, BAD_GATEWAY, "the lookup took too long");
	else if (connection->stage == STAGE_CONNECTING)
		connect_from(connection, connection->chosen + 1, ETIMEDOUT, rules);
	else if (connection->stage == STAGE_RELAYING)
		reset_connection(connection);
	else
		enter_stage(connection, STAGE_OVER);
}

/* A descriptor that nothing is asked of is left out, or its hang-up would spin the loop. */
static struct pollfd watch(int fd, bool input, bool output)
{
	return (struct pollfd){ .fd = input || output ? fd : -1,
				.events = (short)((input ? POLLIN : 0) | (output ? POLLOUT : 0)) };
}

void connection_watch(const struct connection *connection, struct pollfd fds[CONNECTION_FDS])
{
	const struct flow *up = &connection->up, *down = &connection->down;
	bool resolving = connection->stage == STAGE_RESOLVING;

	if (resolving || connection->stage == STAGE_CONNECTING) {
		fds[CLIENT] = watch(connection->client, false, false);
		fds[SERVER] = watch(connection->server, resolving, !resolving);
	} else {
		fds[CLIENT] = watch(connection->client, flow_wants_input(up),
				    flow_has_output(down));
		fds[SERVER] = watch(connection->server, flow_wants_input(down),
				    flow_has_output(up));
	}
}

void connection_advance(struct connection *connection, const struct pollfd fds[CONNECTION_FDS],
			const struct rules *rules)
{
	if (clock_left_ms(connection->deadline_ms) == 0) {
		give_up(connection, rules);
		return;
	}
	if (!fds[CLIENT].revents && !fds[SERVER].revents)
		return;
	if (connection->stage == STAGE_READING)
		read_request(connection, rules);
	else if (connection->stage == STAGE_RESOLVING)
		finish_lookup(connection, rules);
	else if (connection->stage == STAGE_CONNECTING)
		finish_connecting(connection, rules);
	else
		relay(connection);
}

void connection_review(struct connection *connection, const struct rules *rules)
{
	bool dialled = connection->stage == STAGE_CONNECTING || connection->stage == STAGE_RELAYING;

	if (!dialled && connection->stage != STAGE_RESOLVING)
		return;
	if (check_name(connection, rules) && dialled &&
	    reason_to_refuse(connection, connection->chosen, rules))
		decline_address(connection, connection->chosen, rules);
}
