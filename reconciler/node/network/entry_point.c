#include "node/network/entry_point.h"

#include <assert.h>
#include <netinet/in.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/user_ids.h"
#include "model/layout.h"
#include "node/sandbox/launches.h"
#include "node/sandbox/link_directory.h"
#include "node/sandbox/sandbox.h"
#include "node/systemd/unit_name.h"
#include "supervision/traffic.h"

/* A socket's path has 107 bytes at most. Through this link the longest names just fit. */
#define SHORT_LINK HOST_RUN_DIRECTORY "/i"

/* A forwarder is outside its stack's caps, so it has a bound and a weight of its own. */
#define FORWARDER_MEMORY "512M"
#define TEMPORARY_WEIGHT "20"

/* How long a connection waits for the target of its link to open its end, as after a reboot. */
enum { LINK_HOLD_S = 10 };

static char *describe(const struct record *record, const struct entry_point *point)
{
	if (point->role == ROLE_ALLOW)
		return text_format("Paddock link from %s (%s)", point->link, record->incarnation);
	if (point->role == ROLE_LINK)
		return text_format("Paddock link from %s, on port %u in %s (%s)", point->link,
				   point->port, record->name, record->incarnation);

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

static void add_command(const struct entry_unit *entry, struct launch *launch)
{
	const struct entry_point *point = entry->point;

	strings_add_many(&launch->argv, LAUNCH_HELPERS "/paddock-forwarder",
			 unit_kind_of_socket(point->role));
	if (point->role == ROLE_LINK) {
		owned(char) directory = link_directory_path(point->link);

		launch_add_mount(launch, directory, TRAFFIC_MOUNT, LAUNCH_READ_ONLY);
		strings_addf(&launch->argv, "%d",
			     (int)failpoint_number("link.hold-s", LINK_HOLD_S));
		return;
	}

	owned(char) traffic = sandbox_path(entry->record->name, TRAFFIC_DIRECTORY);

	assert(point->service);
	launch_add_mount(launch, traffic, TRAFFIC_MOUNT, 0);
	strings_add(&launch->argv, point->service->name);
	if (point->service_port)
		strings_addf(&launch->argv, "%u", point->service_port);
}

static int define_forwarder(struct host *host, const struct entry_unit *entry, struct error *err)
{
	const struct record *record = entry->record;
	const struct entry_point *point = entry->point;
	owned(char) label = text_format("%s/%s",
					point->service ? point->service->name : point->name,
					unit_kind_of_socket(point->role));
	const struct sandbox_unit unit = { record, entry->forwarder, label, ROOT_SLICE };
	scoped(definition) definition = { 0 };
	scoped(launch) launch = { .directory = text_copy("/") };

	launch_begin(record, HOLDER_STACK, &launch);
	/* It holds sockets from outside the stack, which a process of the same user could take. */
	launch.user = USER_INGRESS;
	add_command(entry, &launch);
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
	const struct entry_point *point = entry->point;
	owned(char) slice = unit_name_of_slice(record->name, record->release->spec->parent);
	owned(char) holder = holder_unit(record->name, HOLDER_STACK);
	owned(char) directory = point->link ? link_directory_path(point->link) : NULL;
	scoped(definition) definition = { 0 };

	definition_add(&definition, "Slice", "%s", slice);
	if (point->role == ROLE_ALLOW)
		definition_add(&definition, "ListenStream", "%s/" TRAFFIC_LINK_SOCKET, directory);
	else
		definition_add(&definition, "ListenStream", "127.0.0.1:%u", point->port);
	if (point->role == ROLE_INTERNAL || point->role == ROLE_LINK) {
		holder_bind(record->name, HOLDER_STACK, &definition);
		definition_add(&definition, "JoinsNamespaceOf", "%s", holder);
	}
	if ((point->role == ROLE_INGRESS && add_socket_file(host, entry, &definition, err) < 0) ||
	    (point->link && link_directory_join(point->link, entry->socket, err) < 0))
		return -1;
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
	if (entry->point->role == ROLE_ALLOW)
		return error_set(err, FAULT_TRANSIENT, "systemd cannot listen on its socket file");
	return error_set(err, FAULT_TRANSIENT,
			 "systemd cannot listen on port %u of the stack; does a command use it?",
			 entry->point->port);
}
