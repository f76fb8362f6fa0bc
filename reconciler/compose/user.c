#include "compose/user.h"

#include <string.h>

#include "base/text.h"
#include "compose/variables.h"
#include "spec/stack/image.h"

/* These variables tell an entrypoint that starts as root which account to change to. */
static bool names_account(const json_t *env)
{
	static const char *const variables[] = { "PUID", "USERMAP_UID", "USER_UID" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (json_object_get(env, variables[i]))
			return true;
	return false;
}

/* Whether the image's own entrypoint is likely to change user, which only root can do. */
static bool starts_as_root(const json_t *keys)
{
	const char *image = json_get_text(keys, "image");

	if (!image || json_object_get(keys, "entrypoint") || strstr(image, "rootless") ||
	    strstr(image, "linuxserver/"))
		return false;

	owned(char) repository = reference_repository(image);

	return names_account(json_object_get(keys, "env")) ||
	       text_ends_with(repository, "gitea/gitea") ||
	       text_ends_with(repository, "forgejo/forgejo");
}

/* Any other user comes to the same as the stack's own, which owns all the files of the image. */
void import_user(struct compose_service *service)
{
	owned(char) user = get_expanded(service, service->node, "user", DIALECT_EMPTY);
	owned(char) name = user ? text_slice(user, strcspn(user, ":")) : NULL;
	bool implied = !yaml_node_get(service->node, "user") && starts_as_root(service->json);

	if (implied)
		strings_add(&service->import->rooted, service->name);
	if (implied || text_equal(name, "root") || text_equal(name, "0"))
		json_object_set_new(service->json, "user", json_text("root"));
}
