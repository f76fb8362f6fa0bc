#include "compose/ports.h"

#include <string.h>

#include "base/text.h"
#include "compose/merge.h"
#include "compose/variables.h"
#include "spec/yaml/limits.h"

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
static void read_short(struct compose_service *service, const char *key,
		       const struct yaml_node *node, struct mapping *mapping)
{
	char **parts[] = { &mapping->target, &mapping->published };
	owned(char) text = substitute(service, key, node, DIALECT_EMPTY);

	if (!text)
		return;
	mapping->protocol = cut_last(text, '/');
	for (size_t i = 0; i < ARRAY_SIZE(parts) && text; i++) {
		char *part = cut_last(text, ':');

		*parts[i] = part ? part : take(text);
	}
	mapping->address = take(text);
}

static void read_long(struct compose_service *service, const struct yaml_node *node,
		      struct mapping *mapping)
{
	mapping->address = get_expanded(service, node, "host_ip", DIALECT_EMPTY);
	mapping->published = get_expanded(service, node, "published", DIALECT_EMPTY);
	mapping->target = get_text(service, node, "target");
	mapping->protocol = get_text(service, node, "protocol");
	note_other_keys(service, node, "host_ip", "published", "target", "protocol", "mode", "name",
			"app_protocol");
	if (!yaml_node_get(node, "target"))
		add_note(service, node->at, "a port without a 'target' is left out");
}

struct range {
	unsigned first, count; /* no count for text that is neither a port nor FIRST-LAST */
};

static struct range range_of(const char *text)
{
	owned(char) start = text_copy(text ? text : "");
	owned(char) end = cut_last(start, '-');
	uint64_t first = 0, last = 0;

	if (!text_to_number(start, UINT16_MAX, &first) ||
	    !text_to_number(end ? end : start, UINT16_MAX, &last) || first == 0 || last < first)
		return (struct range){ 0 };
	return (struct range){ (unsigned)first, (unsigned)(last - first + 1) };
}

/* The service's object, or that of one of its further ports, whose key has this number; or NULL. */
static json_t *find_port(const struct compose_service *service, const char *key, unsigned port)
{
	const char *name = NULL;
	json_t *further = NULL;

	json_object_foreach (json_object_get(service->json, "ports"), name, further)
		if (json_get_number(further, key) == port)
			return further;
	return json_get_number(service->json, key) == port ? service->json : NULL;
}

static const struct compose_service *service_with_port(const struct import *import, const char *key,
						       unsigned port)
{
	list_each (entry, &import->services)
		if (find_port(entry->value, key, port))
			return entry->value;
	return NULL;
}

json_t *add_port(struct compose_service *service, unsigned port, struct position at)
{
	const struct compose_service *holder = service_with_port(service->import, "port", port);

	if (holder == service)
		return find_port(service, "port", port);
	if (holder) {
		add_note(
			service, at,
			"port %u is left out: '%.60s' listens there too, and all services share one "
			"network; make one of them listen on another port and import again, or give "
			"it a stack of its own",
			port, holder->old_name);
		return NULL;
	}
	if (!json_object_get(service->json, "port"))
		return set_if_valid(service, "port", json_integer(port), at) ? service->json : NULL;
	if (json_object_size(json_object_get(service->json, "ports")) == LIMIT_PORTS) {
		add_note(service, at, "port %u is left out: it is one too many", port);
		return NULL;
	}

	owned(char) name = text_format("port-%u", port);
	json_t *further = json_pack("{si sb}", "port", port, "publish", false);

	json_object_set_new(object_at(service->json, "ports"), name, further);
	return further;
}

/* With 0 for the host's port, Paddock picks one. */
static void publish(struct compose_service *service, json_t *declared, unsigned host_port,
		    struct position at)
{
	int64_t present = json_get_number(declared, "publish");

	if (present && host_port && present != host_port)
		add_note(service, at,
			 "port %u of the host is left out: a port is published only once",
			 host_port);
	if (present)
		return;
	if (host_port && service_with_port(service->import, "publish", host_port)) {
		add_note(service, at, "port %u of the host is taken, so Paddock picks one",
			 host_port);
		host_port = 0;
	}
	json_object_set_new(declared, "publish", host_port ? json_integer(host_port) : json_true());
}

static const char *why_unpublished(const struct compose_service *service,
				   const struct mapping *mapping, struct range targets)
{
	if (targets.count == 0)
		return "it is not a port";
	if (mapping->protocol && strcasecmp(mapping->protocol, "tcp") != 0)
		return "only TCP is published";
	if (targets.count > LIMIT_PORTS)
		return "the range is too long";
	return service->is_job ? "a job has no port" : NULL;
}

/* Inside the stack every port works, so only one that was to be published can be lost. */
static void import_mapping(struct compose_service *service, const struct mapping *mapping,
			   bool published, struct position at)
{
	static const char *const local[] = {
		"", "0.0.0.0", "127.0.0.1", "[::]", "::", "localhost"
	};
	struct range targets = range_of(mapping->target), hosts = range_of(mapping->published);
	const char *why = why_unpublished(service, mapping, targets);

	if (why && published)
		add_note(service, at, "port '%.60s' is left out: %s", mapping->target, why);
	if (why)
		return;
	if (mapping->address && text_index(mapping->address, local, ARRAY_SIZE(local)) < 0)
		add_note(service, at, "it is published on 127.0.0.1, not on %.60s",
			 mapping->address);
	for (unsigned i = 0; i < targets.count; i++) {
		json_t *declared = add_port(service, targets.first + i, at);

		if (declared && published)
			publish(service, declared, i < hosts.count ? hosts.first + i : 0, at);
	}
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
		if (mapping.target)
			import_mapping(service, &mapping, published, (*item)->at);
	}
}

/* The port that the labels have Traefik route to, or 0. */
static unsigned routed_port(struct compose_service *service, const struct yaml_node *labels)
{
	list_each (entry, &labels->members)
		if (text_equal(entry->key, "traefik.port") ||
		    (text_after(entry->key, "traefik.http.") &&
		     text_ends_with(entry->key, ".loadbalancer.server.port"))) {
			owned(char) port = get_expanded(service, labels, entry->key, DIALECT_EMPTY);

			return range_of(port).first;
		}
	return 0;
}

/* No proxy will find the service by its labels, so it can be reached only if it is published. */
static void publish_routed(struct compose_service *service, const struct yaml_node *written)
{
	owned(yaml_node) labels = as_mapping(written);
	unsigned port = routed_port(service, labels);
	json_t *declared = port && !service->is_job ? add_port(service, port, written->at) : NULL;

	if (declared)
		publish(service, declared, 0, written->at);
}

/* The ports of such a service are declared by the one whose network it joins. */
static bool joins_network(const struct compose_service *service)
{
	const struct yaml_node *mode = yaml_node_get(service->node, "network_mode");

	return mode && mode->text && text_after(mode->text, "service:");
}

void import_ports(struct compose_service *service)
{
	import_list(service, "ports", true);
	/* A port that is only exposed need not be declared, and would rule out replicas. */
	if (joins_network(service) || yaml_node_get(service->node, "scale") ||
	    yaml_node_get(yaml_node_get(service->node, "deploy"), "replicas"))
		return;
	if (yaml_node_get(service->node, "labels"))
		publish_routed(service, yaml_node_get(service->node, "labels"));
	import_list(service, "expose", false);
}
