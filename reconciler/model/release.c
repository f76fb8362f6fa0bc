#include "model/release.h"

#include "base/buffer.h"
#include "base/digest.h"
#include "base/text.h"
#include "spec/stack/build.h"
#include "spec/stack/diff.h"
#include "spec/stack/sources.h"

static int read_spec(const struct codec *codec UNUSED, const json_t *json, void *slot,
		     struct error *err)
{
	return json_is_object(json) ? stack_from_json(json, slot, err) :
				      error_set(err, FAULT_INPUT, "it is not an object");
}

static json_t *write_spec(const struct codec *codec UNUSED, const void *slot)
{
	return stack_to_json(*(struct stack *const *)slot);
}

static void own_spec(const struct codec *codec UNUSED, void *slot)
{
	stack_ref(*(struct stack **)slot);
}

static void release_spec(const struct codec *codec UNUSED, void *slot)
{
	stack_free(*(struct stack **)slot);
}

static const struct codec codec_spec = { read_spec, write_spec, own_spec, release_spec };

static const struct codec_field release_fields[] = {
	{ "revision", &codec_text, offsetof(struct release, revision) },
	{ "file", &codec_text, offsetof(struct release, file) },
	{ "spec_directory", &codec_text, offsetof(struct release, spec_directory) },
	{ "sources", &codec_pairs, offsetof(struct release, sources.ids) },
	{ "commits", &codec_pairs, offsetof(struct release, sources.commits), CODEC_OMIT_EMPTY },
	{ "obstacle", &codec_text, offsetof(struct release, sources.obstacle), CODEC_OMIT_EMPTY },
	{ "awaited", &codec_text, offsetof(struct release, sources.awaited), CODEC_OMIT_EMPTY },
	{ "terms", &codec_terms, offsetof(struct release, terms) },
	{ "spec", &codec_spec, offsetof(struct release, spec), CODEC_REQUIRED },
	{ NULL, &codec_text, offsetof(struct release, digest) },
	{ 0 },
};

static const struct codec codec_contents = { CODEC_STRUCT(release, release_fields) };

static char *compute_digest(const struct release *release)
{
	scoped(buffer) parts = { 0 };

	buffer_add_text(&parts, release->spec->digest);
	/* The spec names the directories, so their ids in order say the rest. */
	list_each (source, &release->sources.ids)
		buffer_printf(&parts, " %s", source->value);
	if (release->sources.obstacle)
		buffer_add_text(&parts, " obstructed");
	terms_describe(&release->terms, &parts);
	/* An expired stack returns when this changes, so the record must have the newest. */
	if (release->spec->ttl_s && release->terms.own_digest)
		buffer_printf(&parts, " own=%s", release->terms.own_digest);
	return digest_text(parts.data);
}

static struct release *assemble(struct stack *spec, const struct terms *terms,
				const struct release_sources *sources, const char *revision,
				const char *spec_directory, const char *file)
{
	struct release *release = xalloc(sizeof(*release));

	release->references = 1;
	release->spec = stack_ref(spec);
	if (terms)
		terms_copy(&release->terms, terms);
	if (sources)
		release_sources_extend(&release->sources, sources);
	release->revision = text_copy(revision);
	release->spec_directory = text_copy(spec_directory);
	release->file = text_copy(file);
	return release;
}

struct release *release_new(struct stack *spec, const struct terms *terms,
			    const struct release_sources *sources, const char *revision,
			    const char *spec_directory, const char *file)
{
	struct release *release = assemble(spec, terms, sources, revision, spec_directory, file);

	release->digest = compute_digest(release);
	return release;
}

struct release *release_at_revision(const struct release *same, const char *revision,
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
	codec_release(&codec_contents, release);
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

const struct pair *release_moved_head(const struct release *other, const struct release *release)
{
	if (!text_equal(other->spec->digest, release->spec->digest))
		return NULL;
	list_each (commit, &release->sources.commits) {
		const char *before = pairs_get(&other->sources.commits, commit->key);

		if (before && !text_equal(before, commit->value))
			return commit;
	}
	return NULL;
}

const char *release_source_commit(const struct release *release, const struct source *source)
{
	owned(char) key = source->repo ? ref_key(source->repo, source->ref) : NULL;

	return key ? pairs_get(&release->sources.commits, key) : release->revision;
}

const char *release_source_id(const struct release *release, const struct service *service)
{
	const struct source *source = service_source(release->spec, service);
	owned(char) key = source ? source_key(source) : NULL;

	return key ? pairs_get(&release->sources.ids, key) : NULL;
}

char *release_recipe(const struct release *release, const struct service *service)
{
	const struct build *build = service_build(release->spec, service);

	if (!build)
		return NULL;

	owned(json) parts = json_pack("[ooo]", json_text(release_source_id(release, service)),
				      json_from_strings(&build->command.argv),
				      json_from_pairs(&build->env));

	if (release->spec->etc.count > 0)
		json_array_append_new(parts, json_from_strings(&release->spec->etc));

	owned(char) text = json_canonical(parts);

	return digest_text(text);
}

/* Two directories with the same contents still get a copy each: a stack may write to them. */
char *release_copy_name(const struct release *release, const struct service *service)
{
	const char *id = release_source_id(release, service);

	if (!id)
		return NULL;

	/* A copy serves every `ref` that has its contents. */
	const struct source *source = service_source(release->spec, service);
	owned(char) key = source_key(&(struct source){ source->path, source->repo, "" });
	owned(char) digest = digest_text(key);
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
	return release ? codec_write(&codec_contents, release) : json_null();
}

int release_from_json(const json_t *json, struct release **out, struct error *err)
{
	if (!json || json_is_null(json)) {
		*out = NULL;
		return 0;
	}

	owned(release) release = xalloc(sizeof(*release));

	release->references = 1;
	if (codec_read(&codec_contents, json, release, err) < 0)
		return -1;
	release->digest = compute_digest(release);
	*out = take(release);
	return 0;
}

static int read_reference(const struct codec *codec UNUSED, const json_t *json, void *slot,
			  struct error *err)
{
	return release_from_json(json, slot, err);
}

static json_t *write_reference(const struct codec *codec UNUSED, const void *slot)
{
	return release_to_json(*(struct release *const *)slot);
}

static void own_reference(const struct codec *codec UNUSED, void *slot)
{
	release_ref(*(struct release **)slot);
}

static void drop_reference(const struct codec *codec UNUSED, void *slot)
{
	release_free(*(struct release **)slot);
}

const struct codec codec_release_ref = { read_reference, write_reference, own_reference,
					 drop_reference };
