#include "model/entry_points.h"

#include <string.h>

#include "base/text.h"
#include "spec/stack/ports.h"

char *entry_points_linker(const struct record *record)
{
	const struct release *release = record->release;

	if (release->spec->parent)
		return text_copy(release->spec->parent);
	if (release->terms.origin.kind != ORIGIN_MAIN)
		return NULL;
	return release->terms.slice ?
		       text_slice(record->name,
				  (size_t)(strrchr(record->name, '-') - record->name)) :
		       text_copy(record->name);
}

/* No name has two dashes in a row, so no two pairs give the same. */
char *entry_points_allow_name(const char *service, const char *linker)
{
	return text_format("%s--%s", service, linker);
}

static void add_allowed(const struct record *record, const struct service *service,
			struct entry_points *points)
{
	list_each (linker, &service->allow)
		*list_add(points) = (struct entry_point){
			ROLE_ALLOW,
			entry_points_allow_name(service->name, *linker),
			.service = service,
			.link = text_format("%s to %s/%s", *linker, record->name, service->name),
		};
}

void entry_points_add_links(const struct record *record, struct entry_points *points)
{
	owned(char) linker = entry_points_linker(record);

	if (!linker)
		return;
	list_each (link, &record->release->spec->links)
		*list_add(points) = (struct entry_point){
			ROLE_LINK,
			text_copy(link->name),
			link->port,
			.link = text_format("%s to %s", linker, link->to),
		};
}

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
	add_allowed(record, service, points);
}

void entry_points_list(const struct record *record, struct entry_points *points)
{
	list_each (service, &record->release->spec->services)
		entry_points_add_service(record, service, points);
	entry_points_add_links(record, points);
}

void entry_points_release(struct entry_points *points)
{
	list_each (point, points) {
		free(point->name);
		free(point->link);
	}
	free(points->items);
	*points = (struct entry_points){ 0 };
}
