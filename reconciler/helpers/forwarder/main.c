/*
 * paddock-forwarder ingress|internal|allow SERVICE [PORT]: carries connections to the ready
 * instances of a service, at PORT or else at each one's own. systemd hands it the sockets that
 * listen: those of a published port in the host's network, the service's own port inside the stack,
 * or the socket file of a link. The process is in the stack's network.
 *
 * paddock-forwarder link SECONDS: carries connections from a port inside the stack to the socket
 * file of a link, and so to the forwarder of another stack. Each waits that long for the file.
 *
 * It holds connections while no instance is ready, and moves or finishes those of an instance that
 * is to stop. All that it needs to know is in files (supervision/traffic.h), so it serves whether
 * or not the reconciler runs. After SIGHUP it exits once it has no connection, and the next client
 * starts it again.
 */
#include <unistd.h>

#include "base/text.h"
#include "helpers/forwarder/forwarder.h"
#include "supervision/traffic.h"

enum { AT_SIDE = 1, AT_SERVICE, AT_SECONDS = AT_SERVICE, AT_PORT, LISTENERS_MAX = 16 };

static volatile sig_atomic_t asked_to_exit;

static void on_hang_up(int signal UNUSED)
{
	asked_to_exit = true;
}

static int serve(struct forwarder *forwarder, struct error *err)
{
	sigset_t hang_up, allowed;

	/* The signal gets through only during the wait, so that it is never missed just before. */
	sigemptyset(&hang_up);
	sigaddset(&hang_up, SIGHUP);
	sigprocmask(SIG_BLOCK, &hang_up, &allowed);
	signal(SIGHUP, on_hang_up);
	signal(SIGPIPE, SIG_IGN);
	if (chdir(TRAFFIC_MOUNT) < 0)
		return error_errno(err, "cannot enter '" TRAFFIC_MOUNT "'");
	if (forwarder_open(forwarder, err) < 0)
		return -1;
	while (!asked_to_exit || forwarder->connections.count > 0)
		if (forwarder_serve_once(forwarder, &allowed, err) < 0)
			return -1;
	return 0;
}

static bool read_arguments(int argc, char **argv, struct backends *backends)
{
	uint64_t number = 0;

	if (argc <= AT_SERVICE)
		return false;
	if (text_equal(argv[AT_SIDE], "link")) {
		if (!text_to_number(argv[AT_SECONDS], INT32_MAX, &number))
			return false;
		backends_use_link(backends, (int64_t)number);
		return true;
	}
	if (argc > AT_PORT && !text_to_number(argv[AT_PORT], UINT16_MAX, &number))
		return false;
	backends->internal = text_equal(argv[AT_SIDE], "internal");
	backends->port = (unsigned)number;
	backends->route_path = route_path(TRAFFIC_MOUNT, argv[AT_SERVICE]);
	return true;
}

int main(int argc, char **argv)
{
	static struct forwarder forwarder;
	const char *passed = getenv("LISTEN_FDS");
	scoped(error) err = { 0 };
	uint64_t listeners = 0;

	if (!passed || !text_to_number(passed, LISTENERS_MAX, &listeners) ||
	    !read_arguments(argc, argv, &forwarder.backends)) {
		fputs("usage: paddock-forwarder ingress|internal|allow SERVICE [PORT]\n"
		      "   or: paddock-forwarder link SECONDS, each from a socket unit\n",
		      stderr);
		return EXIT_USAGE;
	}
	forwarder.listeners = (int)listeners;
	return serve(&forwarder, &err) < 0 ? error_report(&err) : EXIT_SUCCESS;
}
