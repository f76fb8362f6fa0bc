#include "compose/names.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "compose/variables.h"

/* All names lead to the same address, so one that any service has already needs no alias. */
static void add_alias(struct compose_service *service, const char *written, struct position at)
{
	struct import *import = service->import;
	owned(char) name = text_copy(written);

	text_lower(name);
	if (!*name || text_equal(name, "localhost") || strings_contain(&import->host_names, name))
		return;

	owned(json) one = json_pack("[o]", json_text(name));

	if (!is_valid_value(service, "aliases", one, at))
		return;
	strings_add(&import->host_names, name);
	if (json_object_get(service->json, "aliases"))
		json_array_extend(json_object_get(service->json, "aliases"), one);
	else
		json_object_set(service->json, "aliases", one);
}

static void add_written(struct compose_service *service, const char *key,
			const struct yaml_node *node)
{
	owned(char) name = node ? substitute(service, key, node, DIALECT_EMPTY) : NULL;

	/* A name that starts with a sign has lost a variable, so nothing can be calling it that. */
	if (name && isalnum((unsigned char)*name) && !text_ends_with(name, "."))
		add_alias(service, name, node->at);
}

/* A link of another service, as SERVICE:ALIAS, gives this one a name. */
static void add_linked(struct compose_service *service, const struct compose_service *other)
{
	const struct yaml_node *links = yaml_node_get(other->node, "links");
	owned(char) prefix = text_format("%s:", service->old_name);

	if (links)
		list_each (link, &links->list)
			if ((*link)->text && text_after((*link)->text, prefix))
				add_alias(service, (*link)->text + strlen(prefix), (*link)->at);
}

static void import_network(struct compose_service *service, const struct yaml_node *network)
{
	const struct yaml_node *aliases = get_of_kind(service, network, "aliases", YAML_NODE_LIST);

	if (aliases)
		list_each (alias, &aliases->list)
			add_written(service, "aliases", *alias);
	note_other_keys(service, network, "aliases", "priority", "gw_priority");
}

/* NAME:ADDRESS or NAME=ADDRESS. A name for the loopback is one for the stack's own address. */
static void add_extra_host(struct compose_service *service, const char *entry, struct position at)
{
	owned(char) name = text_slice(entry, strcspn(entry, ":="));
	const char *address = entry + strlen(name) + (entry[strlen(name)] != '\0');

	if (text_equal(address, "127.0.0.1"))
		add_alias(service, name, at);
	else
		add_note(service, at,
			 "'%.60s' of 'extra_hosts' is left out: a stack reaches only itself, its "
			 "'links' and its 'egress'",
			 name);
}

static void import_extra_hosts(struct compose_service *service, const struct yaml_node *hosts)
{
	if (hosts->text)
		add_note(service, hosts->at, "'extra_hosts' is left out: it is not a list");
	list_each (item, &hosts->list) {
		owned(char) entry = substitute(service, "extra_hosts", *item, DIALECT_EMPTY);

		if (entry)
			add_extra_host(service, entry, (*item)->at);
	}
	list_each (member, &hosts->members) {
		owned(char) address = get_expanded(service, hosts, member->key, DIALECT_EMPTY);
		owned(char) entry = text_format("%s=%s", member->key, address ? address : "");

		add_extra_host(service, entry, yaml_node_key_position(hosts, member->key));
	}
}

void import_names(struct compose_service *service)
{
	const struct yaml_node *networks = yaml_node_get(service->node, "networks");

	add_alias(service, service->old_name, service->at);
	add_written(service, "container_name", yaml_node_get(service->node, "container_name"));
	add_written(service, "hostname", yaml_node_get(service->node, "hostname"));
	if (networks)
		list_each (entry, &networks->members)
			import_network(service, yaml_node_get(networks, entry->key));
	if (yaml_node_get(service->node, "extra_hosts"))
		import_extra_hosts(service, yaml_node_get(service->node, "extra_hosts"));
	list_each (entry, &service->import->services)
		add_linked(service, entry->value);
}
