#include "source/incumbents.h"

void incumbents_add(struct pairs *incumbents, const struct release *release)
{
	pairs_set(incumbents, release->spec->name, release->file);
	list_each (service, &release->spec->services)
		list_each (domain, &service->domains)
			pairs_set(incumbents, *domain, release->spec->name);
}

void incumbents_add_all(struct pairs *incumbents, const struct map *releases)
{
	list_each (entry, releases)
		incumbents_add(incumbents, entry->value);
}

const char *incumbent_file(const struct pairs *incumbents, const char *stack)
{
	return incumbents ? pairs_get(incumbents, stack) : NULL;
}

const char *incumbent_of_domain(const struct pairs *incumbents, const char *domain)
{
	return incumbents ? pairs_get(incumbents, domain) : NULL;
}
