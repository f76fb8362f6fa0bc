#include "model/entry_points.h"

#include "base/text.h"
#include "spec/stack/ports.h"

void entry_points_add_service(const struct record *record, const struct service *service,
			      struct entry_points *points)
{
	scoped(service_ports) ports = { 0 };

	service_ports_add(&ports, service);
	list_each (port, &ports)
		if (port->publish.on)
			*list_add(points) = (struct entry_point){ ROLE_INGRESS,
								  text_copy(port->name),
								  record_port(record, port->name),
								  service,
								  port->extra ? port->number : 0 };
	if (service_overlaps(service))
		*list_add(points) = (struct entry_point){ ROLE_INTERNAL, text_copy(service->name),
							  service->port, service };
}

void entry_points_list(const struct record *record, struct entry_points *points)
{
	list_each (service, &record->release->spec->services)
		entry_points_add_service(record, service, points);
}

void entry_points_release(struct entry_points *points)
{
	list_each (point, points)
		free(point->name);
	free(points->items);
	*points = (struct entry_points){ 0 };
}
