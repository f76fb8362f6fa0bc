#include "status/addresses.h"

#include "spec/stack/ports.h"

static json_t *report_port(const struct record *record, const struct service_port *port)
{
	owned(char) url = record_url(record, port->name);
	unsigned published = record_port(record, port->name);

	return json_pack("{ss si so so}", "name", port->extra->name, "port", (int)port->number,
			 "url", json_text(url), "local_url",
			 published ? json_sprintf("http://127.0.0.1:%u", published) : json_null());
}

json_t *addresses_of_ports(const struct record *record, const struct service *service)
{
	scoped(service_ports) ports = { 0 };
	json_t *json = json_array();

	service_ports_add(&ports, service);
	list_each (port, &ports)
		if (port->extra)
			json_array_append_new(json, report_port(record, port));
	return json;
}
