#include "reader/releases.h"

#include <string.h>

#include "base/digest.h"
#include "base/text.h"

/*
 * The release's own digest leaves out its file, its commits and some of its terms. Of those terms,
 * a stack has only `slice` and `own_digest`, unless it is a child, a preview or a request. Writing
 * all terms out is slow and a commit may have a thousand stacks, so that is done only for those
 * three.
 */
static char *digest_whole(const struct release *release, bool with_revision)
{
	const struct terms *terms = &release->terms;
	bool has_more = release->spec->parent || terms->origin.kind != ORIGIN_MAIN;
	owned(json) more = has_more ? codec_write(&codec_terms, terms) : NULL;
	owned(char) written = more ? json_canonical(more) : NULL;
	const char *const parts[] = { release->digest,
				      with_revision ? release->revision : NULL,
				      release->file,
				      release->spec_directory,
				      terms->own_digest,
				      written,
				      release->sources.obstacle };
	scoped(buffer) bytes = { 0 };

	/* Each part keeps its NUL, which separates it from the next. */
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		buffer_add(&bytes, parts[i] ? parts[i] : "", parts[i] ? strlen(parts[i]) + 1 : 1);
	list_each (commit, &release->sources.commits)
		buffer_add_text(&bytes, commit->value);
	buffer_add(&bytes, &terms->slice, sizeof(terms->slice));
	return digest_bytes(bytes.data, bytes.size);
}

json_t *releases_encode(const struct map *releases, const char *revision, const json_t *known)
{
	json_t *digests = json_object(), *changed = json_object();

	list_each (entry, releases) {
		owned(char) digest = digest_whole(entry->value, !revision);

		json_object_set_new(digests, entry->key, json_string(digest));
		if (!text_equal(digest, json_get_text(known, entry->key)))
			json_object_set_new(changed, entry->key, release_to_json(entry->value));
	}
	return json_pack("{so so}", "digests", digests, "changed", changed);
}

static int decode_changed(const json_t *json, const char *name, const char *revision,
			  struct release **out, struct error *err)
{
	owned(release) release = NULL;

	if (release_from_json(json, &release, err) < 0)
		return -1;
	if (!release || !text_equal(release->spec->name, name) || !release->file ||
	    !release->spec_directory || !text_is_hex(release->revision) ||
	    (revision && !text_equal(release->revision, revision)))
		return error_set(err, FAULT_TRANSIENT, "it is incomplete");
	list_each (commit, &release->sources.commits)
		if (!text_is_hex(commit->value))
			return error_set(err, FAULT_TRANSIENT, "a source has no commit");
	list_each (source, &release->sources.ids)
		if (!text_is_hex(source->value))
			return error_set(err, FAULT_TRANSIENT, "a source has no id");
	*out = take(release);
	return 0;
}

int releases_decode(const json_t *json, const char *revision, const struct map *known,
		    struct map *releases, json_t **digests, struct error *err)
{
	json_t *listed = json_object_get(json, "digests"), *digest = NULL;
	const char *name = NULL;

	if (!json_is_object(listed))
		return error_set(err, FAULT_TRANSIENT, "the reader's reply lists no stacks");
	json_object_foreach (listed, name, digest) {
		const json_t *changed = json_object_get(json_object_get(json, "changed"), name);
		struct release *release = known ? map_get(known, name) : NULL;

		if (release && !changed) {
			release = revision ? release_at_revision(release, revision,
								 release->spec_directory) :
					     release_ref(release);
		} else if (decode_changed(changed, name, revision, &release, err) < 0) {
			err->kind = FAULT_TRANSIENT;
			return error_wrap(err, "cannot use the reader's release of '%.60s'", name);
		}
		map_put(releases, name, release);
	}
	*digests = json_incref(listed);
	return 0;
}

void releases_extend(struct map *releases, const struct map *more)
{
	list_each (entry, more)
		release_free(map_put(releases, entry->key, release_ref(entry->value)));
}
