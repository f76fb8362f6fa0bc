#include "source/invalid_access.h"

#include "base/text.h"
#include "source/spec_file.h"

/* This goes by the document, since only the heading of an invalid child has been read. */
static void add_document(const struct spec_document *document, struct desired *desired)
{
	const struct yaml_node *access = yaml_node_get(document->root, "access");
	scoped(strings) names = { 0 };

	if (access && text_equal(access->text, "team") && document->stack->name)
		stack_names(document->stack, &names);
	list_each (name, &names)
		if (!map_get(&desired->releases, *name))
			strings_add(&desired->invalid_team_stacks, *name);
}

void invalid_access_find(const struct map *files, struct desired *desired)
{
	list_each (entry, files)
		list_each (document, &((const struct spec_file *)entry->value)->documents)
			add_document(document, desired);
}
