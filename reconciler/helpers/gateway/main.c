/*
 * paddock-gateway: sends a stack's requests on to the servers of its gateways, and adds a secret to
 * each. systemd hands it a socket that listens inside the stack's network, while the process itself
 * is in the host's. It exits when it has been idle for a while: the next client starts it again.
 *
 * It accepts the connections itself. So it can leave some in the listener's queue, and knows that
 * none is on its way in when it exits.
 */
#include <curl/curl.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "helpers/gateway/server.h"
#include "net/address.h"

enum { LISTENER = 3, CONNECTIONS_MAX = 128, IDLE_MS = 60000, ACCEPT_PAUSE_MS = 50 };

static unsigned count_connections(struct MHD_Daemon *server)
{
	return MHD_get_daemon_info(server, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections;
}

/* Returns false if the connection has to wait. */
static bool accept_client(struct MHD_Daemon *server)
{
	union endpoint peer;
	socklen_t length = sizeof(peer);

	if (count_connections(server) >= CONNECTIONS_MAX)
		return false;

	int fd = accept4(LISTENER, &peer.any, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);

	/* The server takes the descriptor, even if it fails. */
	return fd >= 0 && MHD_add_connection(server, fd, &peer.any, length) == MHD_YES;
}

static int accept_until_idle(struct MHD_Daemon *server, struct error *err)
{
	for (;;) {
		int ready = poll(&(struct pollfd){ LISTENER, POLLIN }, 1, IDLE_MS);

		if (ready < 0 && errno != EINTR)
			return error_errno(err, "cannot wait for clients");
		if (ready == 0 && count_connections(server) == 0)
			return 0;
		/* The listener stays readable, so the loop would spin. */
		if (ready > 0 && !accept_client(server))
			clock_sleep_ms(ACCEPT_PAUSE_MS);
	}
}

static int serve(struct error *err)
{
	if (!text_equal(getenv("LISTEN_FDS"), "1") || fcntl(LISTENER, F_SETFL, O_NONBLOCK) < 0)
		return error_set(err, FAULT_USAGE, "the gateway is started by its socket unit");
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		return error_set(err, FAULT_TRANSIENT, "cannot start libcurl");

	struct MHD_Daemon *server = server_start();

	if (!server)
		return error_set(err, FAULT_TRANSIENT, "cannot start the HTTP server");

	int result = accept_until_idle(server, err);

	MHD_stop_daemon(server);
	return result;
}

int main(void)
{
	scoped(error) err = { 0 };

	signal(SIGPIPE, SIG_IGN);
	return serve(&err) == 0 ? EXIT_SUCCESS : error_report(&err);
}
