#include "node/network/proxy.h"

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "node/sandbox/directory.h"
#include "node/stopping/teardown.h"
#include "node/systemd/unit_name.h"

struct proxy proxy_of(const struct record *record, const char *name, enum holder_kind holder,
		      unsigned port)
{
	return (struct proxy){
		.record = record,
		.holder = holder,
		.port = port,
		.socket = text_format("paddock-" KIND_EGRESS "@%s:%s.socket", record->name, name),
		.service = unit_name_of_kind(KIND_EGRESS, record->name, name),
		.root = text_format(SANDBOX_DIRECTORY "/%s/egress-%s", record->name, name),
		.description = text_format("Paddock egress from %s (%s)", record->name,
					   record->incarnation),
	};
}

void proxy_release(struct proxy *proxy)
{
	free(proxy->socket);
	free(proxy->service);
	free(proxy->root);
	free(proxy->description);
}

int proxy_put_file(const struct proxy *proxy, const char *name, const char *text, struct error *err)
{
	owned(char) path = text_format("%s%s", proxy->root, name);
	owned(char) directory = path_parent(path);

	if (directory_make(directory, 0755, err) < 0)
		return -1;
	return file_replace_text(path, text, (struct file_options){ 0 }, err);
}

static int define_service(struct host *host, const struct proxy *proxy,
			  struct definition *definition, struct error *err)
{
	const struct record *record = proxy->record;
	owned(char) slice = unit_name_of_slice(record->name, record->release->spec->parent);

	definition_add(definition, "Slice", "%s", slice);
	definition_add(definition, "RootDirectory", "%s", proxy->root);
	definition_add(definition, "SyslogIdentifier", "%s:egress", record->incarnation);
	if (proxy_put_file(proxy, "/etc/nsswitch.conf", "hosts: files dns\n", err) < 0)
		return -1;
	return definition_prepare(host, proxy->service, proxy->description, definition, err);
}

static int start_socket(struct host *host, const struct proxy *proxy, struct error *err)
{
	const struct record *record = proxy->record;
	owned(char) slice = unit_name_of_slice(record->name, record->release->spec->parent);
	owned(char) holder = holder_unit(record->name, proxy->holder);
	scoped(definition) definition = { 0 };

	definition_add(&definition, "Slice", "%s", slice);
	holder_bind(record->name, proxy->holder, &definition);
	definition_add(&definition, "JoinsNamespaceOf", "%s", holder);
	definition_add(&definition, "ListenStream", "127.0.0.1:%u", proxy->port);
	return definition_start(host, proxy->socket, proxy->description, &definition, err);
}

static int stop_units(struct host *host, const struct proxy *proxy, struct error *err)
{
	scoped(strings) names = { 0 };

	strings_add_many(&names, proxy->socket, proxy->service);
	return teardown_units(host, proxy->record->name, &names, err);
}

int proxy_open(struct host *host, const struct proxy *proxy, struct definition *service,
	       struct error *err)
{
	scoped(units) units = { 0 };
	bool listening = false;

	if (units_list(host, proxy->socket, &units, err) < 0)
		return -1;

	const struct unit *socket = units_find(&units, proxy->socket);

	if (socket->state == UNIT_UP && text_equal(socket->description, proxy->description))
		return 0;
	/* The service is defined first, because systemd loads it together with the socket. */
	if (stop_units(host, proxy, err) < 0 || define_service(host, proxy, service, err) < 0 ||
	    start_socket(host, proxy, err) < 0 ||
	    unit_await_start(host, proxy->socket, &listening, err) < 0)
		return -1;
	if (!listening)
		return error_set(err, FAULT_TRANSIENT,
				 "systemd cannot listen on port %u of the stack", proxy->port);
	return 0;
}

int proxy_close(struct host *host, const struct proxy *proxy, struct error *err)
{
	/* The root is made first and removed last, so without it there is nothing to close. */
	if (!file_exists(proxy->root))
		return 0;
	return stop_units(host, proxy, err) < 0 ? -1 : tree_remove(proxy->root, err);
}
