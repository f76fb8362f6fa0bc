#include "helpers/gateway/dial.h"

#include <string.h>

#include "base/text.h"
#include "net/own_addresses.h"

static unsigned port_of(const struct curl_sockaddr *to)
{
	union endpoint endpoint = { 0 };

	memcpy(&endpoint, &to->addr, MIN(to->addrlen, sizeof(endpoint)));
	return ntohs(to->family == AF_INET ? endpoint.v4.sin_port : endpoint.v6.sin6_port);
}

static int check_address(const struct gateway_route *route, const struct address *address,
			 unsigned port, struct error *err)
{
	owned(char) text = address_format(address);
	owned(char) entry = text_format(strchr(text, ':') ? "[%s]:%u" : "%s:%u", text, port);
	const char *class = address_class(address);
	scoped(own_addresses) own = { 0 };

	if (strings_contain(&route->exempt, entry))
		return 0;
	if (own_addresses_read(&own) < 0)
		return error_errno(err, "cannot list the host's addresses");
	if (!class && own_addresses_contain(&own, address))
		class = "this host's own";
	if (class)
		return error_set(err, FAULT_DENIED,
				 "the address %s is %s, and the host's 'limits.egress' does not "
				 "list it with this port",
				 text, class);
	if (!text_after(route->url, "https://"))
		return error_set(err, FAULT_DENIED,
				 "the secret would go to %s unencrypted, and the host's "
				 "'limits.egress' does not list that address and port",
				 entry);
	return 0;
}

int dial_socket(const struct gateway_route *route, const struct curl_sockaddr *to,
		struct error *err)
{
	struct address address;

	if (!address_from_socket(&to->addr, &address))
		return error_set(err, FAULT_DENIED, "the server has no IP address");
	if (check_address(route, &address, port_of(to), err) < 0)
		return -1;

	int fd = socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);

	return fd < 0 ? error_errno(err, "cannot make a socket") : fd;
}
