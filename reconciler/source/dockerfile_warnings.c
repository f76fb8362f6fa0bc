#include "source/dockerfile_warnings.h"

#include "base/file.h"
#include "base/text.h"
#include "spec/stack/cross_checks.h"

static void check_service(const struct spec_document *document, const struct stack *spec,
			  const struct service *service, const char *top, struct report *report)
{
	const struct source *source = service_source(spec, service);

	if (!service->dockerfile.file || !source || source->repo)
		return;

	owned(char) path = text_format("%s/%s/%s", top, source->path, service->dockerfile.file);

	if (file_exists(path))
		return;
	report_at(report, service_key_position(document->root, service, "dockerfile"),
		  "source '%s' has no file '%s' for service '%s'", source->path,
		  service->dockerfile.file, service->name);
	report_hint(report, "the path is from the top of the source, not from the context");
}

void dockerfile_warnings_find(const struct spec_file *file, const struct desired *desired,
			      const char *top, struct problems *warnings)
{
	struct report report = { .file = file->path, .problems = warnings };

	list_each (document, &file->documents) {
		const struct release *release = document->valid ? map_get(&desired->releases,
									  document->stack->name) :
								  NULL;

		if (!release)
			continue;
		list_each (service, &release->spec->services)
			check_service(document, release->spec, service, top, &report);
	}
}
