/* When the forwarder takes a connection to be between two HTTP requests. */
#include <string.h>

#include "helpers/forwarder/exchange.c"
#include "support/specs.h"

#define GET ">GET / HTTP/1.1\r\nHost: a\r\n\r\n"
#define OK "<HTTP/1.1 200 OK\r\n"
#define EMPTY OK "Content-Length: 0\r\n\r\n"
#define CHUNKED OK "transfer-encoding: chunked\r\n\r\n"
#define POST ">POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\n"

enum verdict { MOVES, BUSY, STAYS };

/* Each turn starts with ">" if the client sends it, and with "<" if the server does. */
static enum verdict verdict_of(const char *const *turns, size_t piece)
{
	scoped(exchange) exchange = { 0 };

	for (; *turns; turns++)
		for (size_t at = 1, size = strlen(*turns); at < size; at += piece)
			(**turns == '>' ? exchange_add_from_client :
					  exchange_add_from_server)(&exchange, *turns + at,
								    MIN(piece, size - at));
	return exchange_is_busy(&exchange) ? BUSY : exchange_can_move(&exchange) ? MOVES : STAYS;
}

static void a_connection_moves_only_between_two_requests(void **state UNUSED)
{
	static const struct {
		enum verdict verdict;
		const char *turns[6];
	} cases[] = {
		{ MOVES, { 0 } },
		{ BUSY, { ">GET / HT" } },
		{ BUSY, { GET } },
		{ BUSY, { GET, OK } },
		{ MOVES, { GET, EMPTY } },
		{ BUSY, { GET, EMPTY, GET } },
		{ BUSY, { GET, OK "Content-Length: 5\r\n\r\nhell" } },
		{ MOVES, { GET, OK "content-length:  5 \r\n\r\nhello" } },
		{ BUSY, { GET, CHUNKED "5\r\nhello\r\n" } },
		{ MOVES, { GET, CHUNKED "5\r\nhello\r\n0\r\nTrailer: a\r\n\r\n" } },
		{ BUSY, { GET, OK "\r\nuntil it closes" } },
		{ MOVES, { ">HEAD / HTTP/1.1\r\n\r\n", OK "Content-Length: 5\r\n\r\n" } },
		{ MOVES, { GET, "<HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n" } },
		{ MOVES, { GET, "<HTTP/1.1 204\r\n\r\n" } },
		{ BUSY, { POST, "<HTTP/1.1 100 Continue\r\n\r\n", ">body" } },
		{ MOVES, { POST, "<HTTP/1.1 100 Continue\r\n\r\n", ">body", EMPTY } },
		{ BUSY, { POST "bo", EMPTY } },
		{ BUSY, { GET, GET, EMPTY } },
		{ MOVES,
		  { GET, ">HEAD / HTTP/1.1\r\n\r\n", EMPTY, OK "Content-Length: 5\r\n\r\n" } },
		/* The client may be waiting for the connection to close. */
		{ STAYS, { GET, OK "Connection: Close\r\nContent-Length: 0\r\n\r\n" } },
		{ STAYS, { ">GET / HTTP/1.0\r\n\r\n", EMPTY } },
		/* What is not understood is left where it is. */
		{ STAYS, { GET, "<HTTP/1.1 101 Switching Protocols\r\n\r\n", ">frame" } },
		{ STAYS, { ">CONNECT a:1 HTTP/1.1\r\n\r\n", EMPTY } },
		{ STAYS, { GET, OK "Content-Length: 0\r\nTransfer-Encoding: chunked\r\n\r\n" } },
		{ STAYS, { GET, OK "Content-Length: x\r\n\r\n" } },
		{ STAYS, { GET, EMPTY "more" } },
		{ STAYS, { ">PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "<settings" } },
		{ STAYS, { "<220 a greeting\r\n" } },
		{ STAYS, { ">PING\r\n", "<+PONG\r\n" } },
		{ BUSY, { ">PING\r\n", "<+PONG\r\n", ">PING\r\n" } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		for (size_t piece = 1; piece < 100; piece += 7)
			if (verdict_of(cases[i].turns, piece) != cases[i].verdict)
				fail_msg("case %zu, in pieces of %zu", i, piece);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_connection_moves_only_between_two_requests),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
