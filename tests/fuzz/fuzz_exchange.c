/* All that a forwarder reads of a connection. Each NUL passes the turn to the other side. */
#include <string.h>

#include "fuzz.h"
#include "helpers/forwarder/exchange.h"

static void fuzz(const char *bytes, size_t size, const char *text UNUSED)
{
	scoped(exchange) exchange = { 0 };
	bool from_client = true;

	for (size_t at = 0; at < size; from_client = !from_client) {
		size_t length = strnlen(bytes + at, size - at);

		(from_client ? exchange_add_from_client :
			       exchange_add_from_server)(&exchange, bytes + at, length);
		assert(!(exchange_can_move(&exchange) && exchange_is_busy(&exchange)));
		at += length + 1;
	}
}
