#include "model/release.h"

#include "base/buffer.h"
#include "base/digest.h"
#include "base/text.h"
#include "spec/stack/build.h"
#include "spec/stack/diff.h"

static char *compute_digest(const struct release *release)
{
	scoped(buffer) parts = { 0 };

	buffer_add_text(&parts, release->spec->digest);
	/* The spec names the directories, so their ids in order say the rest. */
	list_each (source, &release->sources)
		buffer_printf(&parts, " %s", source->value);
	terms_describe(&release->terms, &parts);
	/* A tombstone is compared by this, so the record must have the newest. */
	if (release->spec->ttl_s && release->terms.own_digest)
		buffer_printf(&parts, " own=%s", release->terms.own_digest);
	return digest_text(parts.data);
}

static struct release *assemble(struct stack *spec, const struct terms *terms,
				const struct pairs *sources, const char *revision,
				const char *spec_directory, const char *file)
{
	struct release *release = xalloc(sizeof(*release));

	release->references = 1;
	release->spec = stack_ref(spec);
	if (terms)
		terms_copy(&release->terms, terms);
	if (sources)
		pairs_extend(&release->sources, sources);
	release->revision = text_copy(revision);
	release->spec_directory = text_copy(spec_directory);
	release->file = text_copy(file);
	return release;
}

struct release *release_new(struct stack *spec, const struct terms *terms,
			    const struct pairs *sources, const char *revision,
			    const char *spec_directory, const char *file)
{
	struct release *release = assemble(spec, terms, sources, revision, spec_directory, file);

	release->digest = compute_digest(release);
	return release;
}

struct release *release_found_again(const struct release *same, const char *revision,
				    const char *spec_directory)
{
	struct release *release = assemble(same->spec, &same->terms, &same->sources, revision,
					   spec_directory, same->file);

	release->digest = text_copy(same->digest);
	return release;
}

struct release *release_ref(struct release *release)
{
	if (release)
		release->references++;
	return release;
}

void release_free(struct release *release)
{
	if (!release || --release->references > 0)
		return;
	stack_free(release->spec);
	terms_release(&release->terms);
	pairs_release(&release->sources);
	free(release->revision);
	free(release->spec_directory);
	free(release->file);
	free(release->digest);
	free(release);
}

void release_set(struct release **slot, struct release *release)
{
	struct release *old = *slot;

	*slot = release_ref(release);
	release_free(old);
}

bool release_equal(const struct release *a, const struct release *b)
{
	return a && b && text_equal(a->digest, b->digest);
}

const char *release_source_id(const struct release *release, const struct service *service)
{
	const char *directory = service ? service_source(release->spec, service) :
					  release->spec->source;

	return directory ? pairs_get(&release->sources, directory) : NULL;
}

char *release_recipe(const struct release *release, const struct service *service)
{
	const struct build *build = service_build(release->spec, service);

	if (!build)
		return NULL;

	owned(json) parts = json_pack("[ooo]", json_text(release_source_id(release, service)),
				      json_from_strings(&build->command.argv),
				      json_from_pairs(&build->env));
	owned(char) text = json_canonical(parts);

	return digest_text(text);
}

/* Two directories with the same contents still get a copy each: a stack may write to them. */
char *release_copy_name(const struct release *release, const struct service *service)
{
	const char *id = release_source_id(release, service);

	if (!id)
		return NULL;

	owned(char) digest = digest_text(service_source(release->spec, service));
	owned(char) recipe = release_recipe(release, service);

	return text_format("%.12s-%s", digest, recipe ? recipe : id);
}

char *release_fingerprint(const struct release *release, const struct service *service)
{
	const char *source = release_source_id(release, service);
	owned(char) definition = service_digest(release->spec, service);
	owned(char) parts = text_format("%s %s", definition, source ? source : "");

	return digest_text(parts);
}

json_t *release_to_json(const struct release *release)
{
	if (!release)
		return json_null();
	return json_pack("{so so so so so so}", "revision", json_text(release->revision), "file",
			 json_text(release->file), "spec_directory",
			 json_text(release->spec_directory), "sources",
			 json_from_pairs(&release->sources), "terms",
			 terms_to_json(&release->terms), "spec", stack_to_json(release->spec));
}

int release_from_json(const json_t *json, struct release **out, struct error *err)
{
	scoped(pairs) sources = { 0 };
	scoped(terms) terms = { 0 };
	owned(stack) spec = NULL;

	if (!json || json_is_null(json)) {
		*out = NULL;
		return 0;
	}
	if (!json_is_object(json_object_get(json, "spec")))
		return error_set(err, FAULT_INPUT, "a release has no spec");
	if (stack_from_json(json_object_get(json, "spec"), &spec, err) < 0)
		return -1;
	json_get_pairs(json, "sources", &sources);
	if (terms_from_json(json_object_get(json, "terms"), &terms, err) < 0)
		return -1;
	*out = release_new(spec, &terms, &sources, json_get_text(json, "revision"),
			   json_get_text(json, "spec_directory"), json_get_text(json, "file"));
	return 0;
}
