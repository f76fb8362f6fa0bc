#include "node/inspect/port_socket.h"

#include <fcntl.h>
#include <netinet/in.h>

#include "base/file.h"
#include "base/text.h"
#include "net/probe.h"
#include "node/sandbox/holder.h"
#include "worker/serve.h"

static int open_network(const char *data_dir, const char *stack, struct error *err)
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

	/* The holder is looked up again, since another process may have got its pid. */
	if (!holder || holder_pid(host, stack, HOLDER_STACK) != holder)
		return error_set(err, FAULT_TRANSIENT, "stack '%s' is not running", stack);
	return network < 0 ? error_errno(err, "cannot open the stack's network") :
			     fd_take(&network);
}

int port_socket_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const uint16_t port = (uint16_t)json_get_number(arguments, "port");
	const struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	owned_fd network = open_network(json_get_text(arguments, "data_dir"),
					json_get_text(arguments, "stack"), err);
	owned_fd made = network < 0 ? -1 : probe_socket_in(network, err);

	if (made < 0)
		return -1;
	if (connect(made, &address, sizeof(address)) < 0 && errno != EINPROGRESS)
		return error_errno(err, "cannot connect to port %u", port);
	if (worker_pass_descriptor(made, err) < 0)
		return -1;
	*result = json_object();
	return 0;
}
