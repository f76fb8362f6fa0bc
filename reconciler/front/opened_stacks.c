#include "front/opened_stacks.h"

#include "base/log.h"
#include "front/sites.h"
#include "model/record.h"

void opened_stacks_warn(const struct map *sites, const struct map *records)
{
	scoped(strings) stacks = { 0 };

	list_each (entry, sites) {
		const struct site *site = entry->value;
		const struct record *record = map_get(records, site->stack);

		if (site->is_private && record && record_is_live(record) &&
		    record->release->spec->access != AUDIENCE_TEAM)
			strings_add_once(&stacks, site->stack);
	}
	list_each (name, &stacks)
		log_warning("stack %s is no longer private, since the host has no front; "
			    "a web server that leads to its ports lets anyone in",
			    *name);
}
