#include "status/addresses.h"

#include <string.h>

#include "base/text.h"
#include "model/entry_points.h"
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

static bool listens(const struct observed *observed, const char *stack, const char *name,
		    enum instance_role role)
{
	const struct instance *socket = observed ?
						observed_instance(observed, stack, name, 1, role) :
						NULL;

	return socket && socket->state == INSTANCE_RUNNING;
}

/* Both of its ends listen. The service behind them may be asleep or restarting. */
static bool is_open(const struct record *record, const struct link *link,
		    const struct observed *observed)
{
	owned(char) linker = entry_points_linker(record);

	if (!linker || !listens(observed, record->name, link->name, ROLE_LINK))
		return false;

	owned(char) target = text_slice(link->to, strcspn(link->to, "/"));
	owned(char) name = entry_points_allow_name(strchr(link->to, '/') + 1, linker);

	return listens(observed, target, name, ROLE_ALLOW);
}

json_t *addresses_of_links(const struct record *record, const struct observed *observed)
{
	json_t *json = json_array();

	list_each (link, &record->release->spec->links)
		json_array_append_new(json, json_pack("{ss ss si sb}", "name", link->name, "to",
						      link->to, "port", (int)link->port, "open",
						      is_open(record, link, observed)));
	return json;
}
