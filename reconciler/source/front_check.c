#include "source/front_check.h"

#include "spec/stack/front_cutters.h"

static void check_document(const struct spec_file *file, const struct spec_document *document,
			   const struct host_limits *limits, struct desired *desired)
{
	struct report report = { .file = file->path, .problems = &desired->problems };
	scoped(strings) names = { 0 };
	scoped(cuts) cuts = { 0 };

	stack_names(document->stack, &names);

	const struct release *release = map_get(&desired->releases, names.items[0]);

	if (!release)
		return;
	front_list_cuts(limits, release->spec, &cuts);
	cuts_refuse(&cuts, document->root, &report);
	if (report.count > 0)
		list_each (name, &names)
			release_free(map_remove(&desired->releases, *name));
}

void front_check(const struct spec_file *file, const struct host_limits *limits,
		 struct desired *desired)
{
	list_each (document, &file->documents)
		if (document->valid)
			check_document(file, document, limits, desired);
}
