#include "compose/ports.h"

#include <string.h>

#include "base/text.h"
#include "compose/variables.h"

struct mapping {
	char *address, *published, *target, *protocol; /* as written, or NULL */
};

static void mapping_release(struct mapping *mapping)
{
	free(mapping->address);
	free(mapping->published);
	free(mapping->target);
	free(mapping->protocol);
}

/* Cuts off what follows the last separator, and returns a copy of it; or NULL. */
static char *cut_last(char *text, char separator)
{
	char *last = strrchr(text, separator);

	if (!last)
		return NULL;
	*last = '\0';
	return text_copy(last + 1);
}

/* [[ADDRESS:]PUBLISHED:]TARGET[/PROTOCOL], read from its end since an address can hold colons. */
static void read_short(const struct compose_service *service, const char *key,
		       const struct yaml_node *node, struct mapping *mapping)
{
	char **parts[] = { &mapping->target, &mapping->published };
	owned(char) text = substitute(service, key, node, DIALECT_PLAIN);

	if (!text)
		return;
	mapping->protocol = cut_last(text, '/');
	for (size_t i = 0; i < ARRAY_SIZE(parts) && text; i++) {
		char *part = cut_last(text, ':');

		*parts[i] = part ? part : take(text);
	}
	mapping->address = take(text);
}

static void read_long(const struct compose_service *service, const struct yaml_node *node,
		      struct mapping *mapping)
{
	mapping->address = get_text(service, node, "host_ip");
	mapping->published = get_text(service, node, "published");
	mapping->target = get_text(service, node, "target");
	mapping->protocol = get_text(service, node, "protocol");
	note_other_keys(service, node, "host_ip", "published", "target", "protocol", "mode", "name",
			"app_protocol");
	if (!yaml_node_get(node, "target"))
		add_note(service, node->at, "a port without a 'target' is left out");
}

/* Returns the port, or 0 if the text is anything but one port, such as a range. */
static unsigned port_number(const char *text)
{
	uint64_t number = 0;

	return text && text_to_number(text, UINT16_MAX, &number) ? (unsigned)number : 0;
}

static const struct compose_service *service_with_port(const struct import *import, const char *key,
						       unsigned port)
{
	list_each (entry, &import->services) {
		const struct compose_service *service = entry->value;

		if (port && json_get_number(service->json, key) == port)
			return service;
	}
	return NULL;
}

static bool take_port(struct compose_service *service, const struct mapping *mapping,
		      struct position at)
{
	unsigned port = port_number(mapping->target);
	const struct compose_service *holder = service_with_port(service->import, "port", port);
	const char *why = NULL;

	if (!port)
		why = "it is not a single port";
	else if (mapping->protocol && !text_equal(mapping->protocol, "tcp"))
		why = "only TCP is published";
	else if (service->is_job)
		why = "a job has no port";
	else if (holder && holder != service)
		why = "another service listens there, and all share one network; move one of them";
	else if (!holder && json_object_get(service->json, "port"))
		why = "only the first is declared; inside the stack the others work too";
	if (why)
		add_note(service, at, "port %.60s is left out: %s", mapping->target, why);
	return !why && set_if_valid(service, "port", json_integer(port), at);
}

static void publish(struct compose_service *service, const struct mapping *mapping,
		    struct position at)
{
	unsigned port = port_number(mapping->published);
	bool asked = mapping->published && *mapping->published &&
		     !text_equal(mapping->published, "0");
	bool granted = port && !service_with_port(service->import, "publish", port);

	if (json_object_get(service->json, "publish")) {
		add_note(service, at, "port %s is published only once", mapping->target);
		return;
	}
	if (asked && !granted)
		add_note(service, at, "port %.60s of the host is %s, so Paddock picks one",
			 mapping->published, port ? "taken" : "not a single port");
	if (mapping->address && !text_equal(mapping->address, "127.0.0.1"))
		add_note(service, at, "it is published on 127.0.0.1, not on %.60s",
			 mapping->address);
	if (!granted || !set_if_valid(service, "publish", json_integer(port), at))
		set_if_valid(service, "publish", json_true(), at);
}

static void import_list(struct compose_service *service, const char *key, bool published)
{
	const struct yaml_node *ports = get_of_kind(service, service->node, key, YAML_NODE_LIST);

	if (!ports)
		return;
	list_each (item, &ports->list) {
		scoped(mapping) mapping = { 0 };

		if ((*item)->kind == YAML_NODE_MAPPING)
			read_long(service, *item, &mapping);
		else
			read_short(service, key, *item, &mapping);
		if (mapping.target && take_port(service, &mapping, (*item)->at) && published)
			publish(service, &mapping, (*item)->at);
	}
}

void import_ports(struct compose_service *service)
{
	import_list(service, "ports", true);
	import_list(service, "expose", false);
}
