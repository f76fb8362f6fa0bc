#include "api/server.h"

#include <sys/resource.h>
#include <unistd.h>

#include "api/listener.h"
#include "base/file.h"
#include "base/socket.h"
#include "model/layout.h"
#include "routes/webhook.h"

/* Enough for every listener to be full, with no effect on the rest of the daemon. */
enum { DESCRIPTORS_WANTED = 8192 };

struct server {
	char *socket_path, *control_path;
	struct tls tls;
	struct listener *local, *control;
	struct listener *tcp; /* or NULL */
};

int server_check(const struct config *config, struct error *err)
{
	const char *secret_file = webhook_secret_file(config);
	owned(hmac) trial = NULL;
	scoped(tls) tls = { 0 };

	if (mhd_load(err) < 0 || tls_load(config, &tls, err) < 0 ||
	    (config->listen && tcp_check(config, err) < 0))
		return -1;
	return secret_file ? hmac_new(secret_file, &trial, err) : 0;
}

static void allow_more_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= DESCRIPTORS_WANTED)
		return;
	limit.rlim_cur = MIN(limit.rlim_max, DESCRIPTORS_WANTED);
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int open_tcp(struct daemon *daemon, struct server *server, struct error *err)
{
	int fd = -1;

	if (tls_load(daemon->setup->config, &server->tls, err) < 0 ||
	    tcp_listen(daemon->setup->config->listen, &fd, err) < 0)
		return -1;
	return listener_new(daemon, fd, DOOR_TCP, server->tls.key.size ? &server->tls : NULL,
			    &server->tcp, err);
}

/* Anyone may connect: what they may ask follows from their user id, or from a token. */
static int open_socket(struct daemon *daemon, const char *path, enum door door,
		       struct listener **out, struct error *err)
{
	int fd = -1;

	if (socket_listen(path, 0666, &fd, err) < 0)
		return -1;
	return listener_new(daemon, fd, door, NULL, out, err);
}

int server_new(struct daemon *daemon, struct server **out, struct error *err)
{
	owned(char) control = layout_path(daemon->setup->data_dir, LAYOUT_CONTROL);
	owned(server) server = xalloc(sizeof(*server));

	server->socket_path = layout_path(daemon->setup->data_dir, LAYOUT_SOCKET);
	server->control_path = layout_path(control, LAYOUT_SOCKET);
	allow_more_descriptors();
	if ((daemon->setup->config->listen && open_tcp(daemon, server, err) < 0) ||
	    directory_make(control, 0755, err) < 0 ||
	    open_socket(daemon, server->control_path, DOOR_CONTROL, &server->control, err) < 0)
		return -1;
	/* Last, since clients take this socket for a sign that the reconciler is up. */
	if (open_socket(daemon, server->socket_path, DOOR_SOCKET, &server->local, err) < 0)
		return -1;
	*out = take(server);
	return 0;
}

void server_free(struct server *server)
{
	if (!server)
		return;
	unlink(server->socket_path);
	unlink(server->control_path);
	listener_free(server->tcp);
	listener_free(server->control);
	listener_free(server->local);
	tls_release(&server->tls);
	free(server->socket_path);
	free(server->control_path);
	free(server);
}
