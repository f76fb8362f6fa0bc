#include "node/inspect/port_socket.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "base/user_ids.h"
#include "net/probe.h"
#include "node/inspect/listening.h"
#include "node/sandbox/holder.h"
#include "worker/serve.h"

/* Returns a descriptor of the stack's network. `listening`, unless NULL, gets its sockets. */
static int open_network(const char *data_dir, const char *stack, struct listening *listening,
			struct error *err)
{
	owned(host) host = NULL;

	if (host_find(data_dir, &host, err) < 0) {
		err->kind = FAULT_TRANSIENT;
		return -1;
	}

	pid_t holder = holder_pid(host, stack, HOLDER_STACK);
	owned(char) inside = text_format("/proc/%d/ns/net", (int)holder);
	owned(char) path = host_path(host, inside);
	owned_fd network = open(path, O_RDONLY | O_CLOEXEC);

	if (network >= 0 && listening)
		listening_read(host, holder, listening);
	/* The holder is looked up again, since another process may have got its pid. */
	if (!holder || holder_pid(host, stack, HOLDER_STACK) != holder)
		return error_set(err, FAULT_TRANSIENT, "stack '%s' is not running", stack);
	return network < 0 ? error_errno(err, "cannot open the stack's network") :
			     fd_take(&network);
}

/* Replaces the target with the socket on its port that one of the stack's processes has opened. */
static bool find_own(const struct listening *listening, uid_t user, struct listening_socket *target)
{
	list_each (socket, listening) {
		if (socket->port == target->port && id_belongs_to(socket->owner, user)) {
			*target = *socket;
			return true;
		}
	}
	return false;
}

/*
 * Any other socket is one that Paddock has opened, and leads out of the stack: to another stack, to
 * the egress proxy or to a gateway.
 */
static int refuse(const struct listening *listening, const char *stack, unsigned port,
		  struct error *err)
{
	list_each (socket, listening)
		if (socket->port == port)
			return error_set(err, FAULT_INPUT,
					 "port %u leads out of stack '%s', and is not forwarded",
					 port, stack);
	error_set(err, FAULT_TRANSIENT, "nothing listens on port %u in stack '%s'", port, stack);
	return error_hint(err, "'paddock ps %s' shows the ports of its detached commands", stack);
}

int port_socket_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *stack = json_get_text(arguments, "stack");
	const uint16_t port = (uint16_t)json_get_number(arguments, "port");
	const uid_t user = (uid_t)json_get_number(arguments, "user");
	struct listening_socket target = {
		port, .address.v4 = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } }
	};
	scoped(listening) listening = { 0 };
	owned_fd network = open_network(json_get_text(arguments, "data_dir"), stack,
					user ? &listening : NULL, err);

	if (network < 0)
		return -1;
	if (!find_own(&listening, user, &target) && !json_get_flag(arguments, "declared"))
		return refuse(&listening, stack, port, err);

	owned_fd made = probe_socket_in(network, target.address.any.sa_family, err);

	if (made < 0)
		return -1;
	if (connect(made, &target.address.any, sizeof(target.address)) < 0 && errno != EINPROGRESS)
		return error_errno(err, "cannot connect to port %u", port);
	if (worker_pass_descriptor(made, err) < 0)
		return -1;
	*result = json_object();
	return 0;
}
