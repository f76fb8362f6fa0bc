#include "model/lookup.h"

#include <string.h>

#include "base/text.h"

static int refuse_service(const char *stack, const struct strings *services, const char *name,
			  struct error *err)
{
	owned(char) all = strings_join(services, ", ");

	error_set(err, FAULT_MISSING, "stack '%s' has no service '%s'", stack, name);
	return services->count > 0 ? error_hint(err, "its services are: %s", all) : -1;
}

const struct service *lookup_service(const struct record *record, const char *name,
				     struct error *err)
{
	const struct service *found = stack_service(record->release->spec, name);
	scoped(strings) names = { 0 };

	if (found)
		return found;
	list_each (service, &record->release->spec->services)
		strings_add(&names, service->name);
	refuse_service(record->name, &names, name, err);
	return NULL;
}

int lookup_label(const char *stack, const struct strings *services, const char *label,
		 struct error *err)
{
	owned(char) name = text_slice(label, strcspn(label, "/"));

	if (text_equal(name, "verify") || text_equal(name, "egress") ||
	    text_equal(name, "on_clone") || text_equal(name, "build") || text_equal(name, "turn") ||
	    strings_contain(services, name))
		return 0;
	return refuse_service(stack, services, name, err);
}
