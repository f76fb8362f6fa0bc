#include "spec/stack/ports.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"

#define ALIAS_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_.-"

enum { ALIAS_LENGTH_MAX = 253 };

static void read_publish(const struct type *type UNUSED, const struct field_context *context,
			 const struct yaml_node *node, void *slot)
{
	struct publish *publish = slot;
	uint64_t port = 0;

	if (node->text && text_to_number(node->text, PORT_MAX, &port) && port > 0)
		*publish = (struct publish){ .on = true, .port = (unsigned)port };
	else if (!field_is_flag(node, &publish->on))
		field_expected(context, node, "true, false or a port of the host");
}

static json_t *publish_to_json(const struct type *type UNUSED, const void *slot)
{
	const struct publish *publish = slot;

	return publish->port ? json_integer(publish->port) : json_boolean(publish->on);
}

static json_t *publish_schema(const struct type *type UNUSED)
{
	return json_pack("{s[ss] si si}", "type", "boolean", "integer", "minimum", 1, "maximum",
			 PORT_MAX);
}

static const struct form form_publish = { read_publish, publish_to_json, publish_schema };

const struct type type_publish = { &form_publish };

/* A further port follows its service unless it has the key, also in a child that changes that. */
static void read_own_publish(const struct type *type, const struct field_context *context,
			     const struct yaml_node *node, void *slot)
{
	read_publish(type, context, node, slot);
	((struct publish *)slot)->is_own = true;
}

static json_t *own_publish_to_json(const struct type *type, const void *slot)
{
	return ((const struct publish *)slot)->is_own ? publish_to_json(type, slot) : NULL;
}

static const struct form form_own_publish = { read_own_publish, own_publish_to_json,
					      publish_schema };
static const struct type type_own_publish = { &form_own_publish };

static void finish_extra_port(const struct field_context *context, const struct yaml_node *node,
			      void *object UNUSED)
{
	if (!context->partial && !yaml_node_get(node, "port"))
		report_at(context->report, context->at, "%s needs 'port'", context->name);
}

static const struct field extra_port_fields[] = {
	{ "port", &type_port, offsetof(struct extra_port, port), 0,
	  "The port that it listens on inside the stack." },
	{ "publish", &type_own_publish, offsetof(struct extra_port, publish), 0,
	  "Whether the host's loopback reaches it, or on which port. The default is as 'port'." },
	{ 0 },
};

static const struct type type_extra_port = { &form_abbreviated, .fields = extra_port_fields,
					     .main_key = "port", .finish = finish_extra_port };

const struct type type_extra_ports = {
	&form_named,	    .overlay = OVERLAY_KEYS,  .noun = "port",
	.max = LIMIT_PORTS, .item = &type_extra_port, .item_size = sizeof(struct extra_port),
};

/* It becomes a word of /etc/hosts and an entry of NO_PROXY. */
static int refine_alias(char **alias, struct error *err)
{
	text_lower(*alias);

	owned(char) framed = text_format(".%s.", *alias);
	size_t length = strlen(*alias);

	if (text_equal(*alias, "localhost"))
		return error_set(err, FAULT_INPUT, "every stack has the name 'localhost' already");
	if (length <= ALIAS_LENGTH_MAX && strspn(*alias, ALIAS_CHARACTERS) == length &&
	    strspn(*alias, "0123456789.") < length && !strstr(framed, "..") &&
	    !strstr(framed, ".-"))
		return 0;

	owned(char) printable = text_one_line(*alias);

	error_set(err, FAULT_INPUT, "'%.60s' is not a host name", printable);
	return error_hint(err, "write letters, digits, '-' and '_', with dots between the parts");
}

const struct type type_aliases = { &form_set, .refine = refine_alias };

void service_ports_add(struct service_ports *ports, const struct service *service)
{
	if (service->port) {
		struct service_port *port = list_add(ports);

		*port = (struct service_port){ "", service, NULL, service->port, service->publish };
		snprintf(port->name, sizeof(port->name), "%s", service->name);
	}
	list_each (extra, &service->ports) {
		struct service_port *port = list_add(ports);

		*port = (struct service_port){ "", service, extra, extra->port, extra->publish };
		snprintf(port->name, sizeof(port->name), "%s-%s", service->name, extra->name);
		if (!extra->publish.is_own)
			port->publish.on = service->publish.on;
	}
}

void service_ports_of_stack(struct service_ports *ports, const struct stack *stack)
{
	list_each (service, &stack->services)
		service_ports_add(ports, service);
}

void service_ports_release(struct service_ports *ports)
{
	free(ports->items);
	*ports = (struct service_ports){ 0 };
}

bool stack_find_port(const struct stack *stack, const char *name, struct service_port *found)
{
	scoped(service_ports) ports = { 0 };

	list_each (service, &stack->services)
		if (text_after(name, service->name))
			service_ports_add(&ports, service);
	list_each (port, &ports)
		if (text_equal(port->name, name)) {
			*found = *port;
			return true;
		}
	return false;
}

static bool picks(const struct publish *publish, unsigned number)
{
	return publish->port && (!number || publish->port == number);
}

bool stack_picks_host_port(const struct stack *stack, unsigned number)
{
	list_each (service, &stack->services) {
		if (picks(&service->publish, number))
			return true;
		list_each (extra, &service->ports)
			if (picks(&extra->publish, number))
				return true;
	}
	return false;
}

void stack_host_names(const struct stack *stack, struct strings *names)
{
	list_each (service, &stack->services) {
		strings_add(names, service->name);
		strings_extend(names, &service->aliases);
	}
	list_each (link, &stack->links)
		strings_add(names, link->name);
}

bool stack_publishes(const struct stack *stack)
{
	scoped(service_ports) ports = { 0 };

	service_ports_of_stack(&ports, stack);
	list_each (port, &ports)
		if (port->publish.on)
			return true;
	return false;
}
