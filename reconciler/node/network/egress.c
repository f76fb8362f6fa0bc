#include "node/network/egress.h"

#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "base/tree.h"
#include "node/sandbox/directory.h"
#include "node/sandbox/root.h"
#include "node/stopping/teardown.h"
#include "node/systemd/unit_name.h"
#include "spec/stack/egress.h"

#define RULES "/rules/list"

/* Where one proxy is found on the host. */
struct site {
	char *socket, *service;
	char *root; /* within the sandbox's directory, and thus removed with it */
	char *description;
};

static struct site site_of(const struct record *record, const struct egress *egress)
{
	return (struct site){
		.socket = text_format("paddock-" KIND_EGRESS "@%s:%s.socket", record->name,
				      egress->name),
		.service = unit_name_of_kind(KIND_EGRESS, record->name, egress->name),
		.root = text_format(SANDBOX_DIRECTORY "/%s/egress-%s", record->name, egress->name),
		.description = text_format("Paddock egress from %s (%s)", record->name,
					   record->incarnation),
	};
}

static void site_release(struct site *site)
{
	free(site->socket);
	free(site->service);
	free(site->root);
	free(site->description);
}

/* Makes or replaces a file in the proxy's root. */
static int put_file(const struct site *site, const char *name, const char *text, struct error *err)
{
	owned(char) path = text_format("%s%s", site->root, name);
	owned(char) directory = path_parent(path);

	if (directory_make(directory, 0755, err) < 0)
		return -1;
	return file_replace_text(path, text, (struct file_options){ 0 }, err);
}

/* A running proxy notices the new file by itself. */
static int write_rules(const struct site *site, const struct strings *allowed,
		       const struct terms *terms, struct error *err)
{
	scoped(buffer) text = { 0 };

	buffer_add_text(&text, "version 1\n");
	list_each (pattern, allowed)
		buffer_printf(&text, "allow %s\n", *pattern);
	list_each (address, &terms->private_egress)
		buffer_printf(&text, "private %s\n", *address);
	return put_file(site, RULES, buffer_text(&text), err);
}

static int define_proxy(struct host *host, const struct record *record, const struct site *site,
			struct error *err)
{
	owned(char) slice = unit_name_of_slice(record->name, record->release->spec->parent);
	scoped(definition) definition = { 0 };

	definition_add(&definition, "Slice", "%s", slice);
	definition_add(&definition, "User", "paddock-egress-%u", (unsigned)record->uid);
	root_enter(site->root, &definition);
	definition_add(&definition, "BindReadOnlyPaths", "%s:" LAUNCH_HELPERS ":norbind",
		       host_helper_directory(host));
	definition_add(&definition, "ExecStart", LAUNCH_HELPERS "/paddock-egress " RULES);
	definition_add(&definition, "SyslogIdentifier", "%s:egress", record->incarnation);
	if (put_file(site, "/etc/nsswitch.conf", "hosts: files dns\n", err) < 0)
		return -1;
	return definition_install(host, site->service, site->description, &definition, err);
}

static int start_socket(struct host *host, const struct record *record, const struct site *site,
			const char *network, struct error *err)
{
	owned(char) slice = unit_name_of_slice(record->name, record->release->spec->parent);
	scoped(definition) definition = { 0 };

	definition_add(&definition, "Slice", "%s", slice);
	definition_add(&definition, "Requires", "%s", network);
	definition_add(&definition, "After", "%s", network);
	definition_add(&definition, "JoinsNamespaceOf", "%s", network);
	definition_add(&definition, "ListenStream", "127.0.0.1:%d", EGRESS_PORT);
	return definition_start(host, site->socket, site->description, &definition, err);
}

static int stop_units(struct host *host, const struct record *record, const struct site *site,
		      struct error *err)
{
	scoped(strings) names = { 0 };

	strings_add_many(&names, site->socket, site->service);
	return teardown_units(host, record->name, &names, err);
}

static int open_socket(struct host *host, const struct record *record, const struct site *site,
		       const char *network, struct error *err)
{
	scoped(units) units = { 0 };
	bool listening = false;

	if (units_list(host, site->socket, &units, err) < 0)
		return -1;

	const struct unit *socket = units_find(&units, site->socket);

	if (socket->state == UNIT_UP && text_equal(socket->description, site->description))
		return 0;
	/* The proxy before the socket: to load the socket is to load the proxy too. */
	if (stop_units(host, record, site, err) < 0 || define_proxy(host, record, site, err) < 0 ||
	    start_socket(host, record, site, network, err) < 0 ||
	    unit_await_start(host, site->socket, &listening, err) < 0)
		return -1;
	if (!listening)
		return error_set(err, FAULT_PASSING,
				 "systemd cannot listen on port %d of the stack", EGRESS_PORT);
	return 0;
}

int egress_provide(struct host *host, const struct record *record, const struct egress *egress,
		   struct error *err)
{
	scoped(site) site = site_of(record, egress);

	if (egress->allowed->count > 0) {
		if (write_rules(&site, egress->allowed, &record->release->terms, err) < 0 ||
		    open_socket(host, record, &site, egress->network, err) < 0)
			return error_wrap(err, "cannot open the egress proxy");
		return 0;
	}
	/* The root is the first thing made and the last removed. */
	if (file_exists(site.root) &&
	    (stop_units(host, record, &site, err) < 0 || tree_remove(site.root, err) < 0))
		return error_wrap(err, "cannot close the egress proxy");
	return 0;
}

int egress_set(struct host *host, const struct record *record, struct error *err)
{
	const struct stack *spec = record->release->spec;
	owned(char) network = unit_name_of_network(record->name, spec->parent);

	return egress_provide(host, record, &(struct egress){ "stack", network, &spec->egress },
			      err);
}
