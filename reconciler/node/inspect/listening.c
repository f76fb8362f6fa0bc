#include "node/inspect/listening.h"

#include <netinet/tcp.h>
#include <string.h>

#include "base/strings.h"
#include "base/text.h"

/* A stack decides how many there are. */
enum { SOCKETS_MAX = 8192 };

/* The columns of /proc/net/tcp; see proc(5). */
enum { COLUMN_ADDRESS = 1, COLUMN_STATE = 3, COLUMN_OWNER = 7, COLUMN_INODE = 9 };

DEFINE_OWNED_AS(FILE, FILE, fclose)

/* The kernel prints each 32 bits of an address as a number in the machine's byte order. */
static struct in6_addr parse_address(const char *text, size_t digits)
{
	struct in6_addr address = { .s6_addr32 = { 0, 0, htonl(0xffff) } };
	size_t count = MIN(digits / 8, ARRAY_SIZE(address.s6_addr32));

	for (size_t i = 0; i < count; i++) {
		owned(char) word = text_slice(text + 8 * i, 8);

		address.s6_addr32[ARRAY_SIZE(address.s6_addr32) - count + i] =
			(uint32_t)strtoul(word, NULL, 16);
	}
	return address;
}

/* The text is ADDRESS:PORT. */
static void set_address(struct listening_socket *socket, const char *text)
{
	size_t digits = strcspn(text, ":");
	struct in6_addr address = parse_address(text, digits);
	in_addr_t v4 = address.s6_addr32[3];

	socket->port = text[digits] ? (unsigned)strtoul(text + digits + 1, NULL, 16) : 0;
	if (IN6_IS_ADDR_V4MAPPED(&address))
		socket->address.v4 = (struct sockaddr_in){ AF_INET,
							   htons((uint16_t)socket->port),
							   { v4 ? v4 : htonl(INADDR_LOOPBACK) } };
	else
		socket->address.v6 = (struct sockaddr_in6){
			AF_INET6, htons((uint16_t)socket->port),
			.sin6_addr = IN6_IS_ADDR_UNSPECIFIED(&address) ? in6addr_loopback : address
		};
}

static bool add_socket(const char *line, struct listening *listening)
{
	scoped(strings) columns = { 0 };

	strings_split(&columns, line, " \n");
	if (columns.count <= COLUMN_INODE ||
	    strtoul(columns.items[COLUMN_STATE], NULL, 16) != TCP_LISTEN)
		return false;

	struct listening_socket *socket = list_add(listening);

	set_address(socket, columns.items[COLUMN_ADDRESS]);
	socket->owner = (uid_t)strtoul(columns.items[COLUMN_OWNER], NULL, 10);
	socket->inode = strtoull(columns.items[COLUMN_INODE], NULL, 10);
	return true;
}

/* A table has a heading, then the sockets that listen, and then all connections. */
static void read_table(const struct host *host, pid_t pid, const char *name,
		       struct listening *listening)
{
	owned(char) inside = text_format("/proc/%d/net/%s", pid, name);
	owned(char) path = host_path(host, inside);
	owned(FILE) table = fopen(path, "re");
	char line[512];

	if (!table || !fgets(line, sizeof(line), table))
		return;
	while (listening->count < SOCKETS_MAX && fgets(line, sizeof(line), table) &&
	       add_socket(line, listening))
		continue;
}

void listening_read(const struct host *host, pid_t pid, struct listening *listening)
{
	read_table(host, pid, "tcp", listening);
	read_table(host, pid, "tcp6", listening);
}

void listening_release(struct listening *listening)
{
	free(listening->items);
	*listening = (struct listening){ 0 };
}
