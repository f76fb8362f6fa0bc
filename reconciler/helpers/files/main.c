/*
 * paddock-files PORT [FALLBACK]: what a `static` service runs. It serves its working directory on
 * the stack's loopback, from one thread that waits only in poll(). After SIGTERM it takes no more
 * clients, and exits once it has answered those that it has.
 */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "helpers/files/connection.h"

/* Each connection may also hold a file, and all must fit in the usual limit of 1024 descriptors. */
enum { CONNECTIONS_MAX = 480, ACCEPT_PAUSE_MS = 50 };
/* While the server stops, how long it waits for a client to send its request or to close. */
enum { STOP_WAIT_MS = 2000 };

struct server {
	struct site site;
	int listener; /* -1 once the server is stopping */
	int signals;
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

	/* Each connection inherits TCP_NODELAY, so the end of a write never waits for an ACK. */
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 || listen(fd, SOMAXCONN) < 0)
		return error_errno(err, "cannot listen on port %u", port);
	return fd_take(&fd);
}

/* Returns a descriptor that becomes readable on SIGTERM. */
static int watch_for_stop(struct error *err)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);

	int fd = signalfd(-1, &stop, 0);

	return fd < 0 ? error_errno(err, "cannot watch for SIGTERM") : fd;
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
static bool accept_client(struct server *server)
{
	int fd = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK);

	if (fd < 0) {
		/* Short of descriptors, the listener stays readable and the loop would spin. */
		if (errno != EAGAIN && errno != ECONNABORTED)
			clock_sleep_ms(ACCEPT_PAUSE_MS);
		return false;
	}
	if (server->count == CONNECTIONS_MAX)
		drop(server, most_idle(server));
	connection_init(&server->connections[server->count++], fd);
	return true;
}

/* Closing the listener resets the connections in its queue, so those are accepted first. */
static void stop_accepting(struct server *server)
{
	while (server->count < CONNECTIONS_MAX && accept_client(server))
		continue;
	fd_close(&server->listener);
	fd_close(&server->signals);
	log_info("stopping, with %zu connection%s to finish", server->count, plural(server->count));
}

static int serve_once(struct server *server, struct error *err)
{
	struct pollfd fds[CONNECTIONS_MAX + 2];
	size_t count = server->count;
	int timeout_ms = count > 0 ?
				 clock_left_ms(server->connections[most_idle(server)].deadline_ms) :
				 -1;

	for (size_t i = 0; i < count; i++)
		fds[i] = (struct pollfd){ .fd = server->connections[i].fd,
					  .events = connection_events(&server->connections[i]) };
	fds[count] = (struct pollfd){ .fd = server->listener, .events = POLLIN };
	fds[count + 1] = (struct pollfd){ .fd = server->signals, .events = POLLIN };
	if (poll(fds, count + 2, timeout_ms) < 0)
		return errno == EINTR ? 0 : error_errno(err, "cannot wait for clients");

	/* Go backwards, because drop() replaces a connection with the last one. */
	for (size_t i = count; i-- > 0;) {
		struct connection *connection = &server->connections[i];

		if ((fds[i].revents && !connection_advance(connection, &server->site)) ||
		    clock_left_ms(connection->deadline_ms) == 0)
			drop(server, i);
	}
	if (fds[count + 1].revents)
		stop_accepting(server);
	else if (fds[count].revents)
		accept_client(server);
	for (size_t i = 0; server->listener < 0 && i < server->count; i++)
		connection_limit_wait(&server->connections[i], clock_monotonic_ms() + STOP_WAIT_MS);
	return 0;
}

static void server_release(struct server *server)
{
	while (server->count > 0)
		drop(server, 0);
	fd_close(&server->listener);
	fd_close(&server->signals);
}

static int serve(uint16_t port, const char *fallback, struct error *err)
{
	owned(char) root = getcwd(NULL, 0);
	scoped(server) server = { .site = { root, fallback }, .listener = -1, .signals = -1 };

	if (!root)
		return error_errno(err, "cannot find the working directory");
	server.signals = watch_for_stop(err);
	if (server.signals < 0)
		return -1;
	server.listener = listen_on(port, err);
	if (server.listener < 0)
		return -1;
	log_info("serving %s on port %u", root, port);
	while (server.listener >= 0 || server.count > 0)
		if (serve_once(&server, err) < 0)
			return -1;
	return 0;
}

static int check_fallback(const char *fallback, struct error *err)
{
	if (!fallback || (*fallback && *fallback != '/' && !path_is_hidden(fallback)))
		return 0;
	error_set(err, FAULT_INPUT, "cannot use '%s' as the fallback", fallback);
	return error_hint(err, "give a relative path, such as 'index.html', in which no name "
			       "starts with a dot");
}

int main(int argc, char **argv)
{
	scoped(error) err = { 0 };
	uint64_t port = 0;

	if (argc < 2 || argc > 3 || !text_to_number(argv[1], UINT16_MAX, &port) || port == 0) {
		fputs("usage: paddock-files PORT [FALLBACK]\n", stderr);
		return 2;
	}

	const char *fallback = argc == 3 ? argv[2] : NULL;

	signal(SIGPIPE, SIG_IGN);
	if (check_fallback(fallback, &err) == 0 && serve((uint16_t)port, fallback, &err) == 0)
		return EXIT_SUCCESS;
	error_print(&err, stderr);
	return EXIT_FAILURE;
}
