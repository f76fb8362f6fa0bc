#include "node/storage/build_keys.h"

#include "base/digest.h"
#include "base/text.h"
#include "model/release_head.h"
#include "spec/stack/build.h"

/* Takes the parts. The version in front keeps a later format from taking these keys for its own. */
static char *key_of(json_t *parts)
{
	owned(json) taken = parts;
	owned(char) text = json_canonical(taken);
	owned(char) digest = digest_text(text);

	return text_format("1-%s", digest);
}

/* Names who could influence the release's builds. */
static char *maker_name(const struct release *release, enum build_maker maker)
{
	const struct origin *origin = &release->terms.origin;

	if (maker == MAKER_LASTING)
		return text_copy("lasting");
	switch (origin->kind) {
	case ORIGIN_MAIN:
		return text_copy(stack_is_lasting(release->spec) ? "lasting" : "main");
	case ORIGIN_PULL:
		return text_format("pull %s", origin->key);
	case ORIGIN_REQUEST:
		break;
	}
	/* The turns of its run have the same actor, and may have left anything in the cache. */
	if (release->terms.is_check)
		return text_format("check %s", origin->key);
	return text_format("actor %s", origin->actor);
}

static const char *family_of(const struct stack *spec)
{
	return spec->parent ? spec->parent : spec->name;
}

/*
 * Adds whose each secret is, since any stack can declare one of the same name. A child has a
 * granted one from its parent, and any other is its own.
 */
static void add_secrets(const struct stack *spec, const struct build *build, json_t *parts)
{
	list_each (name, &build->secrets) {
		const struct secret *secret = stack_secret(spec, *name);
		bool granted = secret && secret_is_granted(secret);

		json_array_append_new(parts,
				      json_pack("[ssb]", *name,
						granted ? family_of(spec) : spec->name, granted));
	}
}

char *build_image_recipe(const struct release *release, const struct service *service)
{
	const struct dockerfile *dockerfile = &service->dockerfile;

	return key_of(json_pack("[ooooo]", json_text(release_source_id(release, service)),
				json_text(dockerfile->file), json_text(dockerfile->context),
				json_text(dockerfile->target), json_from_pairs(&dockerfile->args)));
}

char *build_result_key(const struct release *release, const struct service *service,
		       enum build_maker maker)
{
	const struct build *build = build_settings(release->spec, service);
	owned(char) recipe = service_has_dockerfile(service) ?
				     build_image_recipe(release, service) :
				     release_recipe(release, service);
	owned(char) name = maker_name(release, maker);
	json_t *parts = json_pack("[soo]", recipe, json_from_strings(&build->egress),
				  json_text(name));

	if (maker == MAKER_OWN && release->terms.origin.kind == ORIGIN_PULL)
		json_array_append_new(parts, json_text(release_head(release)));
	add_secrets(release->spec, build, parts);
	return key_of(parts);
}

char *build_cache_key(const struct release *release, const struct service *service,
		      enum build_maker maker)
{
	const struct stack *spec = release->spec;
	const struct build *build = build_settings(spec, service);
	owned(char) name = maker_name(release, maker);
	json_t *parts = json_pack("[ssoooo]",
				  service_has_dockerfile(service) ? "layers" : "downloads",
				  family_of(spec), json_text(service ? service->name : NULL),
				  json_from_strings(&build->egress), json_from_strings(&spec->etc),
				  json_text(name));

	add_secrets(spec, build, parts);
	return key_of(parts);
}

char *build_base_key(const char *digest)
{
	return key_of(json_pack("[ss]", "base", digest));
}
