/*
 * paddock-files PORT: what a `static` service runs. It serves its working
 * directory on the stack's loopback, from one thread that waits only in poll().
 */
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "helpers/files/connection.h"

/* Each connection may also hold a file, and all must fit in the usual limit of 1024 descriptors. */
enum { CONNECTIONS_MAX = 480, ACCEPT_PAUSE_MS = 50 };

struct server {
	const char *root;
	int listener;
	struct connection connections[CONNECTIONS_MAX];
	size_t count;
};

static int listen_on(uint16_t port, struct error *err)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	owned_fd fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 || listen(fd, SOMAXCONN) < 0)
		return error_errno(err, "cannot listen on port %u", port);
	return fd_take(&fd);
}

static void drop(struct server *server, size_t index)
{
	connection_release(&server->connections[index]);
	server->connections[index] = server->connections[--server->count];
}

/* The connection with the nearest deadline. There must be one. */
static size_t most_idle(const struct server *server)
{
	size_t found = 0;

	for (size_t i = 1; i < server->count; i++)
		if (server->connections[i].deadline_ms < server->connections[found].deadline_ms)
			found = i;
	return found;
}

/*
 * When the server is full, a new client replaces the most idle one, so that silent clients cannot
 * keep others out.
 */
static void accept_clients(struct server *server)
{
	int fd = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK);

	if (fd < 0) {
		/* Short of descriptors, the listener stays readable and the loop would spin. */
		if (errno != EAGAIN && errno != ECONNABORTED)
			clock_sleep_ms(ACCEPT_PAUSE_MS);
		return;
	}
	if (server->count == CONNECTIONS_MAX)
		drop(server, most_idle(server));
	connection_init(&server->connections[server->count++], fd);
}

static int serve_once(struct server *server, struct error *err)
{
	struct pollfd fds[CONNECTIONS_MAX + 1];
	size_t count = server->count;
	int timeout_ms = count > 0 ?
				 clock_left_ms(server->connections[most_idle(server)].deadline_ms) :
				 -1;

	for (size_t i = 0; i < count; i++)
		fds[i] = (struct pollfd){ .fd = server->connections[i].fd,
					  .events = connection_events(&server->connections[i]) };
	fds[count] = (struct pollfd){ .fd = server->listener, .events = POLLIN };
	if (poll(fds, count + 1, timeout_ms) < 0)
		return errno == EINTR ? 0 : error_errno(err, "cannot wait for clients");

	/* Go backwards, because drop() replaces a connection with the last one. */
	for (size_t i = count; i-- > 0;) {
		struct connection *connection = &server->connections[i];

		if ((fds[i].revents && !connection_advance(connection, server->root)) ||
		    clock_left_ms(connection->deadline_ms) == 0)
			drop(server, i);
	}
	if (fds[count].revents)
		accept_clients(server);
	return 0;
}

/* Returns only on failure. */
static int serve(uint16_t port, struct error *err)
{
	owned(char) root = getcwd(NULL, 0);

	if (!root)
		return error_errno(err, "cannot find the working directory");

	owned_fd listener = listen_on(port, err);
	struct server server = { .root = root, .listener = listener };

	if (listener < 0)
		return -1;
	log_info("serving %s on port %u", root, port);
	while (serve_once(&server, err) == 0)
		continue;
	return -1;
}

int main(int argc, char **argv)
{
	scoped(error) err = { 0 };
	uint64_t port = 0;

	if (argc != 2 || !text_to_number(argv[1], UINT16_MAX, &port) || port == 0) {
		fputs("usage: paddock-files PORT\n", stderr);
		return 2;
	}
	signal(SIGPIPE, SIG_IGN);
	serve((uint16_t)port, &err);
	error_print(&err, stderr);
	return EXIT_FAILURE;
}
