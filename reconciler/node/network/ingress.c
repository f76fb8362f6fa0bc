#include "node/network/ingress.h"

#include <netinet/in.h>

#include "base/file.h"
#include "base/text.h"
#include "base/user_ids.h"
#include "model/layout.h"
#include "node/sandbox/launches.h"
#include "node/sandbox/sandbox.h"
#include "node/systemd/unit_name.h"

#define PROXY "/usr/lib/systemd/systemd-socket-proxyd"
/* A socket's path has 107 bytes at most. Through this link the longest names just fit. */
#define SHORT_LINK HOST_RUN_DIRECTORY "/i"

enum { CONNECTIONS_MAX = 4096 };

char *ingress_description(const struct record *record, const struct service *service)
{
	return text_format("Paddock ingress to %s of %s (%s), from %u to %u", service->name,
			   record->name, record->incarnation, record_port(record, service->name),
			   service->port);
}

static int define_proxy(struct host *host, const struct record *record,
			const struct service *service, struct error *err)
{
	owned(char) unit = unit_name_of_kind(KIND_INGRESS, record->name, service->name);
	owned(char) description = ingress_description(record, service);
	owned(char) label = text_format("%s/ingress", service->name);
	scoped(definition) definition = { 0 };
	scoped(launch) launch = { .directory = text_copy("/") };

	launch_begin(record, HOLDER_STACK, &launch);
	/* It holds sockets of the host's network, which a process of the same user could take. */
	launch.user = USER_INGRESS;
	launch_add_mount(&launch, "/usr", "/usr", LAUNCH_READ_ONLY | LAUNCH_RECURSIVE);
	/* Otherwise a client that hangs up would end the proxy, and all other connections. */
	definition_add(&definition, "IgnoreSIGPIPE", "yes");
	strings_add(&launch.argv, PROXY);
	strings_addf(&launch.argv, "--connections-max=%d", CONNECTIONS_MAX);
	strings_addf(&launch.argv, "127.0.0.1:%u", service->port);
	if (sandbox_add_unit(host, &(struct sandbox_unit){ record, unit, label }, &launch,
			     &definition, err) < 0)
		return -1;
	return definition_prepare(host, unit, description, &definition, err);
}

static int start_socket(struct host *host, const struct record *record,
			const struct service *service, struct error *err)
{
	owned(char) unit = unit_name_of(record->name, service, 1, ROLE_INGRESS);
	owned(char) path = layout_ingress_socket(host_data_dir(host), record->name, service->name);
	owned(char) directory = path_parent(path);
	owned(char) slice = unit_name_of_slice(record->name, record->release->spec->parent);
	owned(char) description = ingress_description(record, service);
	scoped(definition) definition = { 0 };

	if (directory_make(directory, 0755, err) < 0 || file_link(SHORT_LINK, directory, err) < 0)
		return -1;
	definition_add(&definition, "Slice", "%s", slice);
	definition_add(&definition, "ListenStream", "127.0.0.1:%u",
		       record_port(record, service->name));
	definition_add(&definition, "ListenStream", SHORT_LINK "/%s", path_name(path));
	return definition_start(host, unit, description, &definition, err);
}

/*
 * systemd only logs why it could not listen, so the port is tried here. A port in use is
 * FAULT_TRANSIENT, because the same commit may be making another stack give it up.
 */
static int explain_failure(unsigned port, struct error *err)
{
	const struct sockaddr_in address = { .sin_family = AF_INET,
					     .sin_port = htons((uint16_t)port),
					     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	owned_fd fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0 && bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 &&
	    errno == EADDRINUSE)
		return error_set(err, FAULT_TRANSIENT, "port %u of the host is already in use",
				 port);
	return error_set(err, FAULT_TRANSIENT,
			 "systemd cannot listen on port %u and the socket file", port);
}

int ingress_open(struct host *host, const struct record *record, const struct service *service,
		 struct error *err)
{
	/* The proxy is defined first, because systemd loads it together with the socket. */
	if (define_proxy(host, record, service, err) < 0)
		return -1;
	return start_socket(host, record, service, err);
}

int ingress_await(struct host *host, const struct record *record, const struct service *service,
		  struct error *err)
{
	owned(char) unit = unit_name_of(record->name, service, 1, ROLE_INGRESS);
	bool listening = false;

	if (unit_await_start(host, unit, &listening, err) < 0)
		return -1;
	return listening ? 0 : explain_failure(record_port(record, service->name), err);
}
