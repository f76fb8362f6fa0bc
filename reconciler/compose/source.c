#include "compose/source.h"

#include "base/file.h"
#include "base/text.h"
#include "spec/fields/name.h"
#include "spec/stack/image.h"

struct checkout_path find_in_checkout(const struct import *import, const char *written,
				      struct position at)
{
	const struct compose_query *query = import->project->query;
	owned(char) absolute = inputs_resolve(&import->project->inputs, at.line, written);
	const char *below = *written == '~' ? NULL : mount_below(absolute, query->top);
	owned(char) path = below ? text_copy(*below ? below : ".") : NULL;
	scoped(error) unusable = { 0 };

	if (!path || refine_repository_path(&path, &unusable) < 0)
		return (struct checkout_path){ NULL, COMPOSE_PATH_FOREIGN };

	enum compose_path kind = query->path_kind(query->top, path);

	return (struct checkout_path){ take(path), kind };
}

void checkout_path_release(struct checkout_path *found)
{
	free(found->path);
}

/* It stays as narrow as it can, since any change in it restarts the service. */
void source_include(struct compose_service *service, const struct checkout_path *found)
{
	owned(char) directory = found->kind == COMPOSE_PATH_DIRECTORY ? text_copy(found->path) :
									path_parent(found->path);

	if (!service->source)
		service->source = text_copy(directory);
	while (!text_equal(service->source, ".") && !mount_below(directory, service->source))
		text_move(&service->source, path_parent(service->source));
}

/* The path as seen from the source, which is empty for the source itself. */
static const char *within(const char *source, const char *path)
{
	const char *below = mount_below(path, source);

	return below ? below : path;
}

static void rebase_mount(const char *source, json_t *mount)
{
	json_t *origin = json_is_object(mount) ? json_object_get(mount, "from") : mount;
	const char *path = mount_below(json_string_value(origin), "src");

	if (!path)
		return;

	const char *kept = within(source, path);
	owned(char) rebased = text_format("src%s%s", *kept ? "/" : "", kept);

	json_string_set(origin, rebased);
}

static void rebase_dockerfile(struct compose_service *service, json_t *dockerfile)
{
	owned(char) file = text_copy(within(service->source, json_get_text(dockerfile, "file")));
	owned(char) context = text_copy(
		within(service->source, json_get_text(dockerfile, "context")));

	json_object_set_new(dockerfile, "file", json_text(file));
	if (*context)
		json_object_set_new(dockerfile, "context", json_text(context));
	else
		json_object_del(dockerfile, "context");
	if (json_object_size(dockerfile) == 1)
		json_object_set_new(service->json, "dockerfile", json_text(file));
}

void source_finish(struct compose_service *service)
{
	json_t *dockerfile = json_object_get(service->json, "dockerfile"), *mount = NULL;
	const char *target = NULL;

	if (!service->source)
		return;
	json_object_set_new(service->json, "source", json_text(service->source));
	json_object_foreach (json_object_get(service->json, "mounts"), target, mount)
		rebase_mount(service->source, mount);
	if (dockerfile)
		rebase_dockerfile(service, dockerfile);
}
