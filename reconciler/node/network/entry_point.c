#include "node/network/entry_point.h"

#include <netinet/in.h>

#include "base/file.h"
#include "base/text.h"
#include "base/user_ids.h"
#include "model/layout.h"
#include "node/sandbox/launches.h"
#include "node/sandbox/sandbox.h"
#include "node/systemd/unit_name.h"
#include "supervision/traffic.h"

/* A socket's path has 107 bytes at most. Through this link the longest names just fit. */
#define SHORT_LINK HOST_RUN_DIRECTORY "/i"

/* A forwarder is outside its stack's caps, so it has a bound and a weight of its own. */
#define FORWARDER_MEMORY "512M"
#define TEMPORARY_WEIGHT "20"

static char *describe(const struct record *record, const struct entry_point *point)
{
	owned(char) further = text_format("port %u of ", point->service_port);

	return text_format("Paddock %s port %u of %s%s in %s (%s)",
			   unit_kind_of_socket(point->role), point->port,
			   point->service_port ? further : "", point->service->name, record->name,
			   record->incarnation);
}

void entry_units_list(const struct record *record, struct entry_units *entries)
{
	entry_points_list(record, &entries->points);
	list_each (point, &entries->points)
		*list_add(entries) = (struct entry_unit){
			record,
			point,
			.socket = unit_name_of_socket(point->role, record->name, point->name),
			.forwarder = unit_name_of_kind(unit_kind_of_socket(point->role),
						       record->name, point->name),
			.description = describe(record, point),
		};
}

void entry_units_release(struct entry_units *entries)
{
	list_each (entry, entries) {
		free(entry->socket);
		free(entry->forwarder);
		free(entry->description);
	}
	free(entries->items);
	entry_points_release(&entries->points);
}

static int define_forwarder(struct host *host, const struct entry_unit *entry, struct error *err)
{
	const struct record *record = entry->record;
	owned(char) label = text_format("%s/%s", entry->point->service->name,
					unit_kind_of_socket(entry->point->role));
	owned(char) traffic = sandbox_path(record->name, TRAFFIC_DIRECTORY);
	const struct sandbox_unit unit = { record, entry->forwarder, label, ROOT_SLICE };
	scoped(definition) definition = { 0 };
	scoped(launch) launch = { .directory = text_copy("/") };

	launch_begin(record, HOLDER_STACK, &launch);
	/* It holds sockets of the host's network, which a process of the same user could take. */
	launch.user = USER_INGRESS;
	launch_add_mount(&launch, traffic, TRAFFIC_MOUNT, 0);
	strings_add_many(&launch.argv, LAUNCH_HELPERS "/paddock-forwarder",
			 unit_kind_of_socket(entry->point->role), entry->point->service->name);
	if (entry->point->service_port)
		strings_addf(&launch.argv, "%u", entry->point->service_port);
	if (sandbox_add_unit(host, &unit, &launch, &definition, err) < 0)
		return -1;
	definition_add(&definition, "MemoryMax", FORWARDER_MEMORY);
	if (record->release->spec->ttl_s)
		definition_add(&definition, "CPUWeight", TEMPORARY_WEIGHT);
	return definition_prepare(host, entry->forwarder, entry->description, &definition, err);
}

static int add_socket_file(const struct host *host, const struct entry_unit *entry,
			   struct definition *definition, struct error *err)
{
	owned(char) path = layout_ingress_socket(host_data_dir(host), entry->record->name,
						 entry->point->name);
	owned(char) directory = path_parent(path);

	definition_add(definition, "ListenStream", SHORT_LINK "/%s", path_name(path));
	return directory_make(directory, 0755, err) < 0 ? -1 :
							  file_link(SHORT_LINK, directory, err);
}

static int start_socket(struct host *host, const struct entry_unit *entry, struct error *err)
{
	const struct record *record = entry->record;
	owned(char) slice = unit_name_of_slice(record->name, record->release->spec->parent);
	owned(char) holder = holder_unit(record->name, HOLDER_STACK);
	scoped(definition) definition = { 0 };

	definition_add(&definition, "Slice", "%s", slice);
	definition_add(&definition, "ListenStream", "127.0.0.1:%u", entry->point->port);
	if (entry->point->role == ROLE_INTERNAL) {
		holder_bind(record->name, HOLDER_STACK, &definition);
		definition_add(&definition, "JoinsNamespaceOf", "%s", holder);
	} else if (add_socket_file(host, entry, &definition, err) < 0) {
		return -1;
	}
	return definition_start(host, entry->socket, entry->description, &definition, err);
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

int entry_unit_open(struct host *host, const struct entry_unit *entry, struct error *err)
{
	/* The forwarder is defined first, because systemd loads it together with the socket. */
	return define_forwarder(host, entry, err) < 0 ? -1 : start_socket(host, entry, err);
}

int entry_unit_await(struct host *host, const struct entry_unit *entry, struct error *err)
{
	bool listening = false;

	if (unit_await_start(host, entry->socket, &listening, err) < 0)
		return -1;
	if (listening)
		return 0;
	if (entry->point->role == ROLE_INGRESS)
		return explain_failure(entry->point->port, err);
	return error_set(err, FAULT_TRANSIENT,
			 "systemd cannot listen on port %u of the stack; does a command use it?",
			 entry->point->port);
}
