#include "source/warnings.h"

#include "base/text.h"
#include "spec/stack/bounds.h"

/* A child may ask for any amount of a resource that has no ceiling, and gets it. */
static void check_ceiling(const struct stack *parent, struct position at, struct report *report)
{
	const struct bounds bounds = bounds_of_parent(parent);
	scoped(strings) unbounded = { 0 };

	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
		if (!capacity_get(&bounds.capacity, resource))
			strings_add(&unbounded, resource_name(resource));
	if (unbounded.count == 0)
		return;

	owned(char) names = strings_join(&unbounded, ", ");

	report_at(report, at, "the children of stack '%s' have no ceiling on %s", parent->name,
		  names);
	report_hint(report,
		    "set %s in 'children.capacity', or a child gets whatever it asks for, "
		    "up to the host's limits",
		    unbounded.count == 1 ? "it" : "them");
}

void warnings_find(const struct spec_file *file, const struct desired *desired,
		   struct problems *warnings)
{
	struct report report = { .file = file->path, .problems = warnings };

	problems_extend(warnings, &file->warnings);
	list_each (document, &file->documents) {
		const struct release *release = document->valid ? map_get(&desired->releases,
									  document->stack->name) :
								  NULL;

		if (release && release->spec->children.allowed)
			check_ceiling(release->spec,
				      yaml_node_key_position(document->root, "children"), &report);
	}
}
