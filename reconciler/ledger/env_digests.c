#include "ledger/env_digests.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "model/request.h"
#include "spec/stack/document.h"
#include "spec/stack/env.h"

/* True in a record, or in a request's metadata, whose values have been replaced. */
#define CONCEALED "env_digests"
/* The digest of a refused release covers the values, and has no salt of its own. */
#define REFUSAL_PLACE "refusal.digest"

/* Digests that name files are cut to no fewer digits than this. */
enum { DIGEST_DIGITS_MIN = 16 };

/* A list of NAME=VALUE means the same as a mapping, and the request has been checked. */
static json_t *env_to_mapping(const json_t *list)
{
	owned(yaml_node) written = yaml_node_from_json(list, (struct position){ 0 });
	owned(yaml_node) mapping = env_as_mapping(written);

	return yaml_node_to_json(mapping);
}

/* Adds each value below the JSON, by its place. An `env` that is a list becomes a mapping. */
static void find_values(const struct type *type, json_t *json, const char *place, struct map *found)
{
	const char *key = NULL;
	json_t *member = NULL;

	json_object_foreach (json, key, member) {
		const struct type *inner = type_of_member(type, key);
		owned(char) below = place ? text_format("%s.%s", place, key) : text_copy(key);

		if (inner == &type_env && json_is_array(member)) {
			member = env_to_mapping(member);
			json_object_set_new(json, key, member);
		}
		if (type == &type_env && json_is_string(member))
			map_put(found, below, member);
		else if (inner)
			find_values(inner, member, below, found);
	}
}

json_t *env_values_of_document(const json_t *document)
{
	owned(json) copy = json_deep_copy(document);
	json_t *values = json_object();
	scoped(map) found = { 0 };

	find_values(&type_stack, copy, NULL, &found);
	list_each (value, &found)
		json_object_set(values, value->key, value->value);
	return values;
}

/* Keys that start with "x-" mean nothing, and often hold the anchor that an `env` refers to. */
static void drop_extensions(const struct type *type, json_t *json)
{
	const char *key = NULL;
	json_t *member = NULL;
	void *next = NULL;

	json_object_foreach_safe(json, next, key, member)
	{
		const struct type *inner = type_of_member(type, key);

		if (inner)
			drop_extensions(inner, member);
		else if (type->fields &&
			 !(type == &type_stack && text_equal(key, REQUEST_METADATA)))
			json_object_del(json, key);
	}
}

static void replace_by_digest(struct env_values *values, const char *place, json_t *text)
{
	owned(char) digest = env_values_add(values, place, json_string_value(text));

	json_string_set(text, digest);
}

/* Leaves alone what is not a digest of these values. */
static void replace_by_text(const struct env_values *values, const char *place, json_t *digest)
{
	const char *text = env_values_get(values, place, json_string_value(digest));

	if (text)
		json_string_set(digest, text);
}

void env_conceal_request(struct env_store *store, json_t *request)
{
	json_t *metadata = json_object_get(request, REQUEST_METADATA);
	const char *id = json_get_text(metadata, "id");
	struct env_values *values = env_store_find(store, id);
	scoped(map) found = { 0 };

	find_values(&type_stack, request, NULL, &found);
	if (found.count == 0)
		return;
	if (!values || !env_values_are_lost(values)) {
		values = env_store_begin(store, id);
		list_each (entry, &found)
			replace_by_digest(values, entry->key, entry->value);
	}
	drop_extensions(&type_stack, request);
	json_object_set_new(metadata, CONCEALED, json_true());
}

bool env_adopt_request(struct env_store *store, json_t *request)
{
	scoped(map) found = { 0 };

	find_values(&type_stack, request, NULL, &found);
	if (found.count > 0)
		env_store_begin(store,
				json_get_text(json_object_get(request, REQUEST_METADATA), "id"));
	return found.count > 0;
}

bool env_reveal_request(struct env_store *store, json_t *request)
{
	const json_t *metadata = json_object_get(request, REQUEST_METADATA);
	const char *id = json_get_text(metadata, "id");
	scoped(map) found = { 0 };

	if (!json_get_flag(metadata, CONCEALED) || !text_is_hex(id))
		return false;

	struct env_values *values = env_store_require(store, id);

	find_values(&type_stack, request, NULL, &found);
	/* All or none, since what is written for a request with lost values is not concealed. */
	list_each (entry, &found)
		if (!env_values_get(values, entry->key, json_string_value(entry->value)))
			env_values_reject(values);
	list_each (entry, &found)
		replace_by_text(values, entry->key, entry->value);
	return true;
}

/* The id of the request that the record follows from, or another origin's key, or NULL. */
static const char *origin_key(const json_t *record)
{
	const json_t *terms = json_object_get(json_object_get(record, "release"), "terms");

	return json_get_text(json_object_get(terms, "origin"), "key");
}

static json_t *spec_of(const json_t *record, const char *release)
{
	return json_object_get(json_object_get(record, release), "spec");
}

static json_t *refused_digest(const json_t *record)
{
	return json_object_get(json_object_get(record, "refusal"), "digest");
}

/* What a spec inherits is in Git already, and stays readable. */
static void conceal_spec(const struct env_values *values, json_t *spec)
{
	scoped(map) found = { 0 };

	find_values(&type_stack, spec, NULL, &found);
	list_each (entry, &found) {
		owned(char) digest = env_values_digest(values, entry->key,
						       json_string_value(entry->value));

		if (env_values_get(values, entry->key, digest))
			json_string_set(entry->value, digest);
	}
}

static void reveal_spec(const struct env_values *values, json_t *spec)
{
	scoped(map) found = { 0 };

	find_values(&type_stack, spec, NULL, &found);
	list_each (entry, &found)
		replace_by_text(values, entry->key, entry->value);
}

void env_conceal_record(const struct env_store *store, json_t *record)
{
	struct env_values *values = env_store_find(store, origin_key(record));

	if (!values)
		return;
	json_object_set_new(record, CONCEALED, json_true());
	if (env_values_are_lost(values))
		return;
	conceal_spec(values, spec_of(record, "release"));
	conceal_spec(values, spec_of(record, "fallback"));
	if (json_is_string(refused_digest(record)))
		replace_by_digest(values, REFUSAL_PLACE, refused_digest(record));
}

bool env_reveal_record(struct env_store *store, json_t *record)
{
	if (!json_get_flag(record, CONCEALED) || !text_is_hex(origin_key(record)))
		return false;

	const struct env_values *values = env_store_require(store, origin_key(record));

	reveal_spec(values, spec_of(record, "release"));
	reveal_spec(values, spec_of(record, "fallback"));
	if (json_is_string(refused_digest(record)))
		replace_by_text(values, REFUSAL_PLACE, refused_digest(record));
	return true;
}

char *env_conceal_summary(const json_t *record, const char *summary)
{
	owned(char) recorded = json_canonical(record);
	scoped(buffer) result = { 0 };

	for (const char *at = summary; *at;) {
		size_t length = MAX(strspn(at, "0123456789abcdef"), 1);
		owned(char) part = text_slice(at, length);
		bool shown = length < DIGEST_DIGITS_MIN || strstr(recorded, part);

		buffer_add_text(&result, shown ? part : "DIGEST");
		at += length;
	}
	return buffer_take(&result);
}
