#include "routes/mcp_servers.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptor_passing.h"
#include "base/log.h"
#include "base/text.h"
#include "model/layout.h"
#include "routes/handlers.h"
#include "worker/privileges.h"
#include "worker/programs.h"
#include "worker/subprocess.h"

enum {
	SERVERS_MAX = USER_MCP_LAST - USER_MCP_FIRST + 1,
	SERVERS_EACH = 2,  /* for one key: one that is about to end, and the next */
	TOKEN_S = 60 * 60, /* a tool may ask for a log after an action that took long */
};

struct mcp_server {
	struct mcp_servers *servers;
	char *key_id, *actor;
	uid_t user;
	int requests; /* the socket that takes each request's socket */
	struct subprocess *process;
};

struct mcp_servers {
	const struct route_parts *parts;
	char *root; /* the processes' root directory */
	struct mcp_server **items;
	size_t count;
};

static void mcp_server_free(struct mcp_server *server)
{
	subprocess_free(server->process);
	fd_close(&server->requests);
	free(server->key_id);
	free(server->actor);
	free(server);
}

DEFINE_OWNED(mcp_server)

static void on_ended(const struct subprocess_end *end, void *context)
{
	owned(mcp_server) server = context;
	struct mcp_servers *servers = server->servers;
	size_t at = 0;

	if (!end->ok)
		log_warning("the MCP server of %s %s", server->actor, end->how);
	while (servers->items[at] != server)
		at++;
	servers->items[at] = servers->items[--servers->count];
	server->process = NULL;
}

/* A second name of a socket leads to the same listener. One from an earlier start leads nowhere. */
static int prepare_root(const struct mcp_servers *servers, struct error *err)
{
	owned(char) socket = layout_path(servers->parts->setup->data_dir, LAYOUT_SOCKET);
	owned(char) inside = layout_path(servers->root, LAYOUT_SOCKET);

	if (directory_make(servers->root, 0755, err) < 0 || file_remove(inside, err) < 0)
		return -1;
	return link(socket, inside) < 0 ? error_errno(err, "cannot make '%s'", inside) : 0;
}

static int spawn(struct mcp_server *server, struct error *err)
{
	const struct mcp_servers *servers = server->servers;
	const struct subprocess_options options = {
		.timeout_ms = INT32_MAX, .shares_stderr = true, .ended = on_ended, .context = server
	};
	scoped(process) process = { .program = program_cli_path(err) };
	int ends[2];

	if (!process.program || (servers->count == 0 && prepare_root(servers, err) < 0))
		return -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");

	owned_fd far_end = ends[1];

	server->requests = ends[0];
	process.kept_fd = far_end;
	program_reduce_environment(&process, false);
	strings_add_many(&process.argv, "paddock", "mcp-http", "--data-dir", servers->root);
	strings_addf(&process.argv, "%d", far_end);
	strings_addf(&process.argv, "%u", server->user);
	if (subprocess_start(loop_events(servers->parts->loop), &process, &options,
			     &server->process, err) < 0)
		return -1;
	subprocess_clear_deadline(server->process);
	return 0;
}

static bool is_in_use(const struct mcp_servers *servers, uid_t user)
{
	list_each (server, servers)
		if ((*server)->user == user)
			return true;
	return false;
}

static int start_server(struct mcp_servers *servers, const struct caller *caller, int socket,
			struct error *err)
{
	owned(mcp_server) server = xalloc(sizeof(*server));

	*server = (struct mcp_server){ servers, text_copy(caller->key_id), text_copy(caller->actor),
				       USER_MCP_FIRST, -1 };
	while (is_in_use(servers, server->user))
		server->user++;
	if (spawn(server, err) < 0)
		return error_wrap(err, "cannot start the MCP server");
	if (descriptor_send(server->requests, socket) < 0)
		return error_errno(err, "cannot reach the MCP server");
	*list_add(servers) = take(server);
	return 0;
}

/* Such a process would hold its place for as long as it keeps a result, which nobody can fetch. */
static void end_those_of_ended_keys(struct mcp_servers *servers)
{
	size_t kept = 0;

	list_each (server, servers) {
		const struct api_key *key = NULL;
		scoped(error) ended = { 0 };

		if (keyring_by_id(servers->parts->keyring, (*server)->key_id, &key, &ended) == 0)
			servers->items[kept++] = *server;
		else
			mcp_server_free(*server);
	}
	servers->count = kept;
}

/* Gives a copy of the socket to the key's process, which is started if there is none. */
static int pass_to_server(struct mcp_servers *servers, const struct caller *caller, int socket,
			  struct error *err)
{
	size_t ending = 0;

	list_each (server, servers) {
		if (!text_equal((*server)->key_id, caller->key_id))
			continue;
		if (descriptor_send((*server)->requests, socket) == 0)
			return 0;
		if (errno != EPIPE && errno != ECONNRESET)
			return error_errno(err, "cannot reach the MCP server");
		ending++;
	}
	end_those_of_ended_keys(servers);
	if (ending < SERVERS_EACH && servers->count < SERVERS_MAX)
		return start_server(servers, caller, socket, err);
	error_set(err, FAULT_TRANSIENT, "too many MCP servers are running");
	return error_hint(err, "%d keys can use /mcp at once; try again in a minute", SERVERS_MAX);
}

static int write_token(const struct call *call, int socket, struct error *err)
{
	const struct keyring *keyring = call->parts->keyring;
	const struct api_key *key = NULL;
	owned(char) token = NULL;

	if (keyring_by_id(keyring, call->caller->key_id, &key, err) < 0 ||
	    keyring_issue(keyring, key, clock_now() + TOKEN_S, &token, err) < 0)
		return -1;

	owned(char) line = text_format("%s\n", token);

	if (fd_write_all(socket, line, strlen(line)) < 0)
		return error_errno(err, "cannot give the MCP server its token");
	return 0;
}

int post_mcp(const struct call *call, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");

	owned_fd for_relay = ends[0];
	owned_fd for_server = ends[1];

	if (write_token(call, for_relay, err) < 0 ||
	    pass_to_server(call->parts->mcp_servers, call->caller, for_server, err) < 0)
		return -1;
	call->open_stream(call->reply.context, fd_take(&for_relay));
	/* The client does not get this. It only says that the reconciler has done its part. */
	reply_result(&call->reply, json_object());
	return 0;
}

struct mcp_servers *mcp_servers_new(const struct route_parts *parts)
{
	struct mcp_servers *servers = xalloc(sizeof(*servers));

	*servers = (struct mcp_servers){ parts, layout_path(parts->setup->data_dir, LAYOUT_MCP) };
	return servers;
}

void mcp_servers_free(struct mcp_servers *servers)
{
	if (!servers)
		return;
	list_each (server, servers)
		mcp_server_free(*server);
	free(servers->items);
	free(servers->root);
	free(servers);
}
