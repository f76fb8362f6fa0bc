#include "node/network/egress.h"

#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "base/tree.h"
#include "node/sandbox/directory.h"
#include "node/stopping/teardown.h"
#include "node/systemd/unit_name.h"
#include "spec/stack/egress.h"

#define RULES "/rules/list"

/* The units and the files of one proxy. */
struct proxy {
	char *socket, *service;
	char *root; /* within the sandbox's directory, and thus removed with it */
	char *description;
};

static struct proxy proxy_of(const struct record *record, enum holder_kind kind)
{
	const char *name = holder_name(kind);

	return (struct proxy){
		.socket = text_format("paddock-" KIND_EGRESS "@%s:%s.socket", record->name, name),
		.service = unit_name_of_kind(KIND_EGRESS, record->name, name),
		.root = text_format(SANDBOX_DIRECTORY "/%s/egress-%s", record->name, name),
		.description = text_format("Paddock egress from %s (%s)", record->name,
					   record->incarnation),
	};
}

static void proxy_release(struct proxy *proxy)
{
	free(proxy->socket);
	free(proxy->service);
	free(proxy->root);
	free(proxy->description);
}

/* Makes or replaces a file in the proxy's root. */
static int put_file(const struct proxy *proxy, const char *name, const char *text,
		    struct error *err)
{
	owned(char) path = text_format("%s%s", proxy->root, name);
	owned(char) directory = path_parent(path);

	if (directory_make(directory, 0755, err) < 0)
		return -1;
	return file_replace_text(path, text, (struct file_options){ 0 }, err);
}

/* A running proxy notices the new file by itself. */
static int write_rules(const struct proxy *proxy, const struct strings *allowed,
		       const struct terms *terms, struct error *err)
{
	scoped(buffer) text = { 0 };

	buffer_add_text(&text, "version 1\n");
	list_each (pattern, allowed)
		buffer_printf(&text, "allow %s\n", *pattern);
	list_each (address, &terms->private_egress)
		buffer_printf(&text, "private %s\n", *address);
	return put_file(proxy, RULES, buffer_text(&text), err);
}

static int define_proxy(struct host *host, const struct record *record, const struct proxy *proxy,
			struct error *err)
{
	owned(char) slice = unit_name_of_slice(record->name, record->release->spec->parent);
	scoped(definition) definition = { 0 };

	definition_add(&definition, "Slice", "%s", slice);
	definition_add(&definition, "User", "paddock-egress-%u", (unsigned)record->uid);
	definition_add(&definition, "RootDirectory", "%s", proxy->root);
	definition_add(&definition, "ExecStart", LAUNCH_HELPERS "/paddock-egress " RULES);
	definition_add(&definition, "SyslogIdentifier", "%s:egress", record->incarnation);
	if (put_file(proxy, "/etc/nsswitch.conf", "hosts: files dns\n", err) < 0)
		return -1;
	return definition_prepare(host, proxy->service, proxy->description, &definition, err);
}

static int start_socket(struct host *host, const struct record *record, const struct proxy *proxy,
			enum holder_kind kind, struct error *err)
{
	owned(char) slice = unit_name_of_slice(record->name, record->release->spec->parent);
	owned(char) holder = holder_unit(record->name, kind);
	scoped(definition) definition = { 0 };

	definition_add(&definition, "Slice", "%s", slice);
	holder_bind(record->name, kind, &definition);
	definition_add(&definition, "JoinsNamespaceOf", "%s", holder);
	definition_add(&definition, "ListenStream", "127.0.0.1:%d", EGRESS_PORT);
	return definition_start(host, proxy->socket, proxy->description, &definition, err);
}

static int stop_units(struct host *host, const struct record *record, const struct proxy *proxy,
		      struct error *err)
{
	scoped(strings) names = { 0 };

	strings_add_many(&names, proxy->socket, proxy->service);
	return teardown_units(host, record->name, &names, err);
}

static int open_socket(struct host *host, const struct record *record, const struct proxy *proxy,
		       enum holder_kind kind, struct error *err)
{
	scoped(units) units = { 0 };
	bool listening = false;

	if (units_list(host, proxy->socket, &units, err) < 0)
		return -1;

	const struct unit *socket = units_find(&units, proxy->socket);

	if (socket->state == UNIT_UP && text_equal(socket->description, proxy->description))
		return 0;
	/* The proxy is defined first, because systemd loads it together with the socket. */
	if (stop_units(host, record, proxy, err) < 0 ||
	    define_proxy(host, record, proxy, err) < 0 ||
	    start_socket(host, record, proxy, kind, err) < 0 ||
	    unit_await_start(host, proxy->socket, &listening, err) < 0)
		return -1;
	if (!listening)
		return error_set(err, FAULT_TRANSIENT,
				 "systemd cannot listen on port %d of the stack", EGRESS_PORT);
	return 0;
}

int egress_provide(struct host *host, const struct record *record, enum holder_kind kind,
		   const struct strings *allowed, struct error *err)
{
	scoped(proxy) proxy = proxy_of(record, kind);

	if (allowed->count > 0) {
		if (write_rules(&proxy, allowed, &record->release->terms, err) < 0 ||
		    open_socket(host, record, &proxy, kind, err) < 0)
			return error_wrap(err, "cannot open the egress proxy");
		return 0;
	}
	/* The root is made first and removed last, so without it there is nothing to close. */
	if (file_exists(proxy.root) &&
	    (stop_units(host, record, &proxy, err) < 0 || tree_remove(proxy.root, err) < 0))
		return error_wrap(err, "cannot close the egress proxy");
	return 0;
}

int egress_set(struct host *host, const struct record *record, struct error *err)
{
	return egress_provide(host, record, HOLDER_STACK, &record->release->spec->egress, err);
}
