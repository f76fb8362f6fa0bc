#include "plan/closed_entries.h"

/* One that is stopping is judged once it has stopped. */
static bool is_closed(const struct record *record, const struct entry_point *point,
		      const struct observed *observed)
{
	const struct instance *socket = observed_instance(observed, record->name, point->name, 1,
							  point->role);

	return !socket || socket->state == INSTANCE_STOPPED || socket->state == INSTANCE_FAILED ||
	       socket->state == INSTANCE_DONE;
}

bool closed_entries_of_service(const struct record *record, const struct service *service,
			       const struct observed *observed)
{
	scoped(entry_points) points = { 0 };

	entry_points_add_service(record, service, &points);
	list_each (point, &points)
		if (point->role != ROLE_INTERNAL && is_closed(record, point, observed))
			return true;
	return false;
}

void closed_entries_list_links(const struct record *record, const struct observed *observed,
			       struct strings *names)
{
	scoped(entry_points) points = { 0 };

	if (!observed || !observed_is_current(observed, record->name))
		return;
	entry_points_add_links(record, &points);
	list_each (point, &points)
		if (is_closed(record, point, observed))
			strings_addf(names, "link %s", point->name);
}
