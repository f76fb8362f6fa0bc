#include "spec/stack/ports.h"

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/yaml/limits.h"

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

static const struct field extra_port_fields[] = {
	{ "port", &type_port, offsetof(struct extra_port, port), 0,
	  "The port that it listens on inside the stack." },
	{ "publish", &type_publish, offsetof(struct extra_port, publish), 0,
	  "Whether the host's loopback reaches the port, or on which port of the host." },
	{ 0 },
};

static const struct type type_extra_port = { &form_abbreviated, .fields = extra_port_fields,
					     .main_key = "port" };

const struct type type_extra_ports = {
	&form_named,	    .overlay = OVERLAY_KEYS,  .noun = "port",
	.max = LIMIT_PORTS, .item = &type_extra_port, .item_size = sizeof(struct extra_port),
};
const struct type type_aliases = { &form_set };
