#include "node/network/listeners.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

#include "base/strings.h"
#include "base/text.h"
#include "net/probe.h"
#include "spec/stack/egress.h"
#include "spec/stack/gateways.h"

enum { HEXADECIMAL = 16, WORD_DIGITS = 8, SHOWN_MAX = 4 };
/* A row starts like "0: 0100007F:1F40 00000000:0000 0A". */
enum { COLUMN_ADDRESS = 1, COLUMN_PORT = 2, COLUMN_STATE = 5 };

struct listeners {
	struct listener {
		char address[INET6_ADDRSTRLEN];
		unsigned port;
	} * items;
	size_t count;
};

static void listeners_release(struct listeners *listeners)
{
	free(listeners->items);
}

/* The kernel prints an address as 32-bit words, each in the machine's own byte order. */
static void format_address(int family, const char *digits, struct listener *listener)
{
	uint32_t words[sizeof(struct in6_addr) / sizeof(uint32_t)] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(words) && i < strlen(digits) / WORD_DIGITS; i++) {
		owned(char) word = text_slice(digits + i * WORD_DIGITS, WORD_DIGITS);

		words[i] = (uint32_t)strtoul(word, NULL, HEXADECIMAL);
	}
	inet_ntop(family, words, listener->address, sizeof(listener->address));
}

/* False for a row that is not a listener's. */
static bool add_row(int family, const char *row, struct listeners *listeners)
{
	scoped(strings) columns = { 0 };

	strings_split(&columns, row, " :");
	if (columns.count <= COLUMN_STATE ||
	    strtoul(columns.items[COLUMN_STATE], NULL, HEXADECIMAL) != TCP_LISTEN)
		return false;

	struct listener *listener = list_add(listeners);

	format_address(family, columns.items[COLUMN_ADDRESS], listener);
	listener->port = (unsigned)strtoul(columns.items[COLUMN_PORT], NULL, HEXADECIMAL);
	return true;
}

static void read_table(pid_t pid, const char *name, int family, struct listeners *listeners)
{
	owned(char) path = text_format("/proc/%d/net/%s", (int)pid, name);
	owned(char) row = NULL;
	size_t size = 0;
	FILE *table = fopen(path, "re");

	if (!table)
		return;
	/* After a heading come the listeners, and then the connections, which may be many. */
	if (getline(&row, &size, table) > 0)
		while (getline(&row, &size, table) > 0 && add_row(family, row, listeners))
			continue;
	fclose(table);
}

/* A process that has ended has no tables, and so no listeners. */
static void read_all(pid_t pid, struct listeners *listeners)
{
	read_table(pid, "tcp", AF_INET, listeners);
	read_table(pid, "tcp6", AF_INET6, listeners);
}

bool listeners_are_elsewhere(pid_t pid, unsigned port)
{
	scoped(listeners) listeners = { 0 };
	bool elsewhere = false;

	read_all(pid, &listeners);
	list_each (listener, &listeners) {
		if (listener->port != port)
			continue;
		if (text_equal(listener->address, PROBE_ADDRESS) ||
		    text_equal(listener->address, "0.0.0.0"))
			return false;
		elsewhere = true;
	}
	return elsewhere;
}

static bool is_declared(const struct stack *spec, unsigned port)
{
	bool overlaps = false;

	list_each (service, &spec->services) {
		if (service->port == port)
			return true;
		overlaps = overlaps || service_overlaps(service);
	}
	return (spec->egress.count > 0 && port == EGRESS_PORT) ||
	       (spec->gateways.count > 0 && port == GATEWAY_PORT) ||
	       (overlaps && port >= FIRST_OWN_PORT);
}

static void add_shown(const struct listener *listener, struct strings *shown)
{
	owned(char) text = text_format(strchr(listener->address, ':') ? "[%s]:%u" : "%s:%u",
				       listener->address, listener->port);

	if (shown->count < SHOWN_MAX)
		strings_add_once(shown, text);
}

char *listeners_explain(pid_t pid, const struct stack *spec, unsigned port)
{
	scoped(listeners) listeners = { 0 };
	scoped(strings) on_port = { 0 };
	scoped(strings) undeclared = { 0 };

	read_all(pid, &listeners);
	list_each (listener, &listeners) {
		if (listener->port == port)
			add_shown(listener, &on_port);
		else if (!is_declared(spec, listener->port))
			add_shown(listener, &undeclared);
	}

	owned(char) list = strings_join(on_port.count > 0 ? &on_port : &undeclared, ", ");

	if (on_port.count > 0)
		return text_format(", where its name and its published port lead; it listens only "
				   "on %s, so have it bind " PROBE_ADDRESS " or 0.0.0.0",
				   list);
	if (undeclared.count > 0)
		return text_format("; something listens on %s, which is no service's 'port'", list);
	return NULL;
}
