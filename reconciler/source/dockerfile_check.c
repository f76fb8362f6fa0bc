#include "source/dockerfile_check.h"

#include "base/file.h"
#include "base/text.h"
#include "git/files.h"
#include "git/work_tree.h"
#include "spec/stack/cross_checks.h"

/* A submodule that has not been checked out is an empty directory. */
static bool may_be_in_submodule(const char *top, const char *path)
{
	owned(char) modules = text_format("%s/.gitmodules", top);
	owned(char) above = path_parent(path);
	scoped(strings) names = { 0 };
	scoped(error) ignored = { 0 };

	while (!file_exists(above))
		text_move(&above, path_parent(above));
	return file_exists(modules) && directory_list(above, &names, &ignored) == 0 &&
	       names.count == 0;
}

static bool lacks(const struct source_place *place, const char *path)
{
	if (place->repo)
		return repo_lacks_path(place->repo, place->commit, path);

	owned(char) whole = text_format("%s/%s", place->top, path);

	return !file_exists(whole) && !may_be_in_submodule(place->top, whole) &&
	       work_tree_left_out(place->top, path) == LEFT_OUT_NOTHING;
}

static void check_service(const struct spec_document *document, const struct stack *spec,
			  const struct service *service, const struct source_place *place,
			  struct report *report)
{
	const struct source *source = service_source(spec, service);
	const char *file = service->dockerfile.file;

	if (!file || !source || source->repo)
		return;

	owned(char) path = text_equal(source->path, ".") ? text_copy(file) :
							   text_format("%s/%s", source->path, file);

	if (!lacks(place, path))
		return;
	report_at(report, service_key_position(document->root, service, "dockerfile"),
		  "source '%s' has no file '%s' for service '%s'", source->path, file,
		  service->name);
	report_hint(report, "the path is from the top of the source, not from the context");
}

static void check_document(const struct spec_file *file, const struct spec_document *document,
			   const struct source_place *place, struct desired *desired)
{
	struct report report = { .file = file->path, .problems = &desired->problems };
	scoped(strings) names = { 0 };

	stack_names(document->stack, &names);

	const struct release *release = map_get(&desired->releases, names.items[0]);

	if (!release)
		return;
	list_each (service, &release->spec->services)
		check_service(document, release->spec, service, place, &report);
	if (report.count > 0)
		list_each (name, &names)
			release_free(map_remove(&desired->releases, *name));
}

void dockerfile_check(const struct spec_file *file, const struct source_place *place,
		      struct desired *desired)
{
	list_each (document, &file->documents)
		if (document->valid)
			check_document(file, document, place, desired);
}
