#include "routes/server.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/socket.h"
#include "loop/alarm.h"
#include "model/layout.h"
#include "routes/api_process.h"
#include "routes/forwards.h"
#include "routes/mcp_servers.h"
#include "routes/webhook.h"
#include "spec/host/console_check.h"

enum {
	/* Enough for the connections that can wait for their processes, and for the rest. */
	DESCRIPTORS_WANTED = 4 * CONNECTIONS_MAX,
	ACCEPT_RETRY_MS = 100,
};

struct unix_listener {
	char *path;
	struct api_process *for_root, *for_others;
	sd_event_source *source; /* owns the socket */
	struct alarm retry;
};

struct server {
	struct tcp tcp;
	struct unix_listener local, control;
	struct api_process *processes[ENTRANCE_COUNT];
	struct forwards *forwards;
	struct mcp_servers *mcp_servers;
};

int server_check(const struct config *config, struct error *err)
{
	if (tcp_check(config, err) < 0 || console_check(config, err) < 0)
		return -1;
	return webhook_check_secrets(config, err);
}

/* The paddock-api processes inherit the limit. */
static void allow_more_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= DESCRIPTORS_WANTED)
		return;
	limit.rlim_cur = MIN(limit.rlim_max, DESCRIPTORS_WANTED);
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void on_retry(void *context)
{
	const struct unix_listener *listener = context;

	sd_event_source_set_enabled(listener->source, SD_EVENT_ON);
}

static int on_connection(sd_event_source *source, int socket, uint32_t events UNUSED, void *context)
{
	struct unix_listener *listener = context;
	owned_fd fd = accept4(socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct ucred peer;
	socklen_t size = sizeof(peer);

	/* Without a free descriptor the socket stays readable, and the loop would spin. */
	if (fd < 0 && errno != EAGAIN) {
		sd_event_source_set_enabled(source, SD_EVENT_OFF);
		alarm_set(&listener->retry, ACCEPT_RETRY_MS);
	}
	if (fd >= 0 && getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0)
		api_process_add_connection(peer.uid == 0 ? listener->for_root :
							   listener->for_others,
					   fd_take(&fd), &peer);
	return 0;
}

/* Anyone may connect: what they may ask follows from their user id, or from a token. */
static int listen_on(struct unix_listener *listener, sd_event *events, struct error *err)
{
	owned_fd fd = -1;

	alarm_init(&listener->retry, events, on_retry, listener);
	if (socket_listen(listener->path, 0666, &fd, err) < 0)
		return -1;

	int code = sd_event_add_io(events, &listener->source, fd, EPOLLIN, on_connection, listener);

	if (code < 0)
		return error_code(err, code, "cannot listen on '%s'", listener->path);
	sd_event_source_set_io_fd_own(listener->source, true);
	fd_take(&fd);
	return 0;
}

static void stop_listening(struct unix_listener *listener)
{
	unlink(listener->path);
	sd_event_source_disable_unref(listener->source);
	alarm_release(&listener->retry);
	free(listener->path);
}

/* The other two processes start with their first connection, which many hosts never get. */
static int start_processes(struct server *server, const struct config *config, struct error *err)
{
	if (config->listen && tcp_open(config, &server->tcp, err) < 0)
		return -1;
	if ((config->listen && api_process_start(server->processes[ENTRANCE_TCP], err) < 0) ||
	    api_process_start(server->processes[ENTRANCE_ROOT], err) < 0)
		return error_wrap(err, "cannot serve HTTP");
	return 0;
}

int server_new(struct route_parts *parts, struct server **out, struct error *err)
{
	const struct setup *setup = parts->setup;
	owned(char) control = layout_path(setup->data_dir, LAYOUT_CONTROL);
	owned(server) server = xalloc(sizeof(*server));
	struct api_process **processes = server->processes;

	server->tcp.listener = -1;
	parts->forwards = server->forwards = forwards_new(parts);
	parts->mcp_servers = server->mcp_servers = mcp_servers_new(parts);
	for (enum entrance entrance = 0; entrance <= ENTRANCE_TCP; entrance++)
		processes[entrance] = api_process_new(parts, entrance,
						      entrance == ENTRANCE_TCP ? &server->tcp :
										 NULL);
	server->local = (struct unix_listener){ layout_path(setup->data_dir, LAYOUT_SOCKET),
						processes[ENTRANCE_ROOT],
						processes[ENTRANCE_SOCKET] };
	/* Root has no rights on the stacks' socket. */
	server->control = (struct unix_listener){ layout_path(control, LAYOUT_SOCKET),
						  processes[ENTRANCE_CONTROL],
						  processes[ENTRANCE_CONTROL] };
	allow_more_descriptors();
	if (start_processes(server, setup->config, err) < 0 ||
	    directory_make(control, 0755, err) < 0 ||
	    listen_on(&server->control, loop_events(parts->loop), err) < 0)
		return -1;
	/* This socket comes last, since clients take it for a sign that the reconciler is up. */
	if (listen_on(&server->local, loop_events(parts->loop), err) < 0)
		return -1;
	*out = take(server);
	return 0;
}

void server_free(struct server *server)
{
	if (!server)
		return;
	stop_listening(&server->local);
	stop_listening(&server->control);
	forwards_free(server->forwards);
	mcp_servers_free(server->mcp_servers);
	for (size_t i = 0; i < ENTRANCE_COUNT; i++)
		api_process_free(server->processes[i]);
	tcp_release(&server->tcp);
	free(server);
}
