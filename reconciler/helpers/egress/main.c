/*
 * paddock-egress RULES: a stack's way out. systemd hands it a socket that listens inside the
 * stack's network, while the process itself is in the host's. It follows changes to the rules,
 * and exits when it has been idle for a while: the next client starts it again.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "helpers/egress/connection.h"

enum {
	LISTENER = 3,
	CONNECTIONS_MAX = 1024, /* more wait in the listener's queue */
	RULES_MAX = 1 << 20,
	IDLE_MS = 60000,
	ACCEPT_PAUSE_MS = 50,
};

struct proxy {
	const char *path;
	int changes;
	struct rules rules;
	struct connection *connections;
	size_t count;
};

static void proxy_release(struct proxy *proxy)
{
	for (size_t i = 0; i < proxy->count; i++)
		connection_release(&proxy->connections[i]);
	free(proxy->connections);
	rules_release(&proxy->rules);
	fd_close(&proxy->changes);
}

/* A failure ends the process, so rules that cannot be read let nothing through. */
static int load_rules(struct proxy *proxy, struct error *err)
{
	scoped(buffer) text = { 0 };
	char events[4096];

	while (read(proxy->changes, events, sizeof(events)) > 0)
		continue;
	rules_release(&proxy->rules);
	if (file_read(proxy->path, RULES_MAX, &text, err) < 0 ||
	    rules_parse(buffer_text(&text), &proxy->rules, err) < 0)
		return -1;
	for (size_t i = 0; i < proxy->count; i++)
		connection_review(&proxy->connections[i], &proxy->rules);
	return 0;
}

static void accept_clients(struct proxy *proxy)
{
	int fd = accept4(LISTENER, NULL, NULL, SOCK_NONBLOCK);

	if (fd >= 0)
		connection_init(&proxy->connections[proxy->count++], fd);
	else if (errno != EAGAIN && errno != ECONNABORTED)
		clock_sleep_ms(
			ACCEPT_PAUSE_MS); /* the listener stays readable, so the loop would spin */
}

static void drop_finished(struct proxy *proxy)
{
	/* Go backwards, because a removed connection is replaced by the last one. */
	for (size_t i = proxy->count; i-- > 0;)
		if (proxy->connections[i].stage == STAGE_OVER) {
			connection_release(&proxy->connections[i]);
			proxy->connections[i] = proxy->connections[--proxy->count];
		}
}

/* Returns 1 to go on, 0 when idle, or -1. */
static int serve_once(struct proxy *proxy, struct error *err)
{
	struct pollfd fds[CONNECTIONS_MAX * CONNECTION_FDS + 2];
	size_t count = proxy->count;
	struct pollfd *listener = &fds[count * CONNECTION_FDS], *changes = listener + 1;
	int timeout_ms = IDLE_MS;

	for (size_t i = 0; i < count; i++) {
		connection_watch(&proxy->connections[i], &fds[i * CONNECTION_FDS]);
		timeout_ms = MIN(timeout_ms, clock_left_ms(proxy->connections[i].deadline_ms));
	}
	*listener = (struct pollfd){ count < CONNECTIONS_MAX ? LISTENER : -1, POLLIN };
	*changes = (struct pollfd){ proxy->changes, POLLIN };

	int ready = poll(fds, count * CONNECTION_FDS + 2, timeout_ms);

	if (ready < 0)
		return errno == EINTR ? 1 : error_errno(err, "cannot wait for clients");
	/* New rules come first, so that nothing more passes under the old ones. */
	if (changes->revents) {
		if (load_rules(proxy, err) < 0)
			return -1;
	} else {
		for (size_t i = 0; i < count; i++)
			connection_advance(&proxy->connections[i], &fds[i * CONNECTION_FDS],
					   &proxy->rules);
	}
	drop_finished(proxy);
	if (listener->revents)
		accept_clients(proxy);
	return ready > 0 || count > 0;
}

static int serve(const char *path, struct error *err)
{
	owned(char) directory = path_parent(path);
	scoped(proxy) proxy = {
		.path = path,
		.changes = inotify_init1(IN_NONBLOCK),
		.connections = xresize(NULL, CONNECTIONS_MAX, sizeof(struct connection)),
	};
	int result;

	if (!text_equal(getenv("LISTEN_FDS"), "1") || fcntl(LISTENER, F_SETFL, O_NONBLOCK) < 0)
		return error_set(err, FAULT_USAGE, "the proxy is started by its socket unit");
	if (proxy.changes < 0 ||
	    inotify_add_watch(proxy.changes, directory, IN_MOVED_TO | IN_DELETE) < 0)
		return error_errno(err, "cannot watch '%s'", directory);
	if (load_rules(&proxy, err) < 0)
		return -1;
	while ((result = serve_once(&proxy, err)) > 0)
		continue;
	return result;
}

int main(int argc, char **argv)
{
	scoped(error) err = { 0 };

	if (argc != 2) {
		fputs("usage: paddock-egress RULES\n", stderr);
		return 2;
	}
	signal(SIGPIPE, SIG_IGN);
	if (serve(argv[1], &err) == 0)
		return EXIT_SUCCESS;
	error_print(&err, stderr);
	return EXIT_FAILURE;
}
