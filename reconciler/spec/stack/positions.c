#include "spec/stack/positions.h"

struct position service_key_position(const struct yaml_node *root, const struct service *service,
				     const char *key)
{
	const struct yaml_node *services = yaml_node_get(root, "services");
	const struct yaml_node *own = yaml_node_get(services, service->name);

	if (!services)
		return root->at;
	return yaml_node_get(own, key) ? yaml_node_key_position(own, key) :
					 yaml_node_key_position(services, service->name);
}

struct position service_port_position(const struct yaml_node *root, const struct service_port *port,
				      const char *key)
{
	const struct yaml_node *own = yaml_node_get(yaml_node_get(root, "services"),
						    port->service->name);
	const struct yaml_node *ports = yaml_node_get(own, "ports");

	if (port->extra && yaml_node_get(ports, port->extra->name))
		return yaml_node_key_position(ports, port->extra->name);
	return service_key_position(root, port->service, port->extra ? "ports" : key);
}

static struct position inner_key_position(const struct yaml_node *root, const char *outer,
					  const char *key)
{
	const struct yaml_node *mapping = yaml_node_get(root, outer);

	return yaml_node_get(mapping, key) ? yaml_node_key_position(mapping, key) :
					     yaml_node_key_position(root, outer);
}

struct position link_position(const struct yaml_node *root, const char *name)
{
	return inner_key_position(root, "links", name);
}

struct position children_key_position(const struct yaml_node *root, const char *key)
{
	return inner_key_position(root, "children", key);
}
