#include "node/detached/ports.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "node/inspect/listening.h"
#include "node/sandbox/holder.h"
#include "supervision/detached/files.h"

enum { PROCESS_LIST_MAX = 1 << 26 };

static void list_processes(const struct host *host, const char *id, struct strings *pids)
{
	owned(char) directory = detached_directory(host_data_dir(host), id);
	owned(char) group_file = text_format("%s/" DETACHED_GROUP, directory);
	owned(char) group = file_read_text(group_file);

	if (!group)
		return;

	owned(char) inside = text_format("%s/cgroup.procs", group);
	owned(char) path = host_path(host, inside);
	scoped(error) ignored = { 0 };
	scoped(buffer) text = { 0 };

	file_read(path, PROCESS_LIST_MAX, &text, &ignored);
	strings_split(pids, buffer_text(&text), "\n");
}

/* Adds what each descriptor of a socket links to, which is "socket:[INODE]". */
static void add_sockets(const char *pid, struct pairs *sockets)
{
	owned(char) directory = text_format("/proc/%s/fd", pid);
	scoped(error) ignored = { 0 };
	scoped(strings) names = { 0 };

	directory_list(directory, &names, &ignored);
	list_each (name, &names) {
		owned(char) path = text_format("%s/%s", directory, *name);
		char target[32] = { 0 };

		if (readlink(path, target, sizeof(target) - 1) > 0 && text_after(target, "socket:"))
			pairs_set(sockets, target, "");
	}
}

static void add_ports(const struct host *host, const struct listening *listening, json_t *command)
{
	scoped(strings) pids = { 0 };
	scoped(pairs) sockets = { 0 };
	bool is_open[UINT16_MAX + 1] = { 0 };

	list_processes(host, json_get_text(command, "id"), &pids);
	list_each (pid, &pids)
		add_sockets(*pid, &sockets);
	list_each (socket, listening) {
		owned(char) target = text_format("socket:[%" PRIu64 "]", socket->inode);

		if (pairs_get(&sockets, target))
			is_open[(uint16_t)socket->port] = true;
	}
	for (int port = 1; port <= UINT16_MAX; port++)
		if (is_open[port])
			json_array_append_new(json_object_get(command, "ports"),
					      json_integer(port));
}

int detached_ports_handle(const json_t *arguments, json_t **result, struct error *err)
{
	json_t *commands = json_object_get(arguments, "commands");
	scoped(listening) listening = { 0 };
	owned(host) host = NULL;

	if (host_find(json_get_text(arguments, "data_dir"), &host, err) < 0)
		return -1;
	listening_read(host, holder_pid(host, json_get_text(arguments, "stack"), HOLDER_STACK),
		       &listening);
	json_each (command, commands)
		if (listening.count > 0)
			add_ports(host, &listening, command);
	*result = json_pack("{sO}", "commands", commands);
	return 0;
}
