#include "transcript/details.h"

#include <string.h>

#include "base/head_tail.h"
#include "base/json_bytes.h"
#include "base/text.h"

#define ENCODED "_base64"

static bool is_stream(const json_t *value)
{
	return json_object_get(value, "size") &&
	       (json_object_get(value, "head") || json_object_get(value, "head" ENCODED));
}

static json_t *stream_of(uint64_t size, const struct buffer *head, const struct buffer *tail,
			 uint64_t omitted)
{
	json_t *stream = json_pack("{sI sI}", "size", (json_int_t)size, "omitted",
				   (json_int_t)omitted);

	json_set_bytes(stream, "head", head);
	json_set_bytes(stream, "tail", tail);
	return stream;
}

static json_t *mask_stream(const json_t *stream, const struct masks *masks, bool is_kept)
{
	uint64_t size = (uint64_t)json_get_number(stream, "size");
	scoped(buffer) head = { 0 };
	scoped(buffer) tail = { 0 };
	scoped(buffer) masked_head = { 0 };
	scoped(buffer) masked_tail = { 0 };
	scoped(error) malformed = { 0 };

	if (!is_kept || json_get_bytes(stream, "head", &head, &malformed) < 0 ||
	    json_get_bytes(stream, "tail", &tail, &malformed) < 0)
		return stream_of(size, &masked_head, &masked_tail, size);

	uint64_t omitted = size - MIN(size, head.size + tail.size);

	if (omitted == 0) {
		buffer_add(&head, buffer_text(&tail), tail.size);
		masks_apply(masks, &head, CUT_NOWHERE, &masked_head);
	} else {
		omitted += masks_apply(masks, &head, CUT_AT_END, &masked_head);
		omitted += masks_apply(masks, &tail, CUT_AT_START, &masked_tail);
	}
	return stream_of(size, &masked_head, &masked_tail, omitted);
}

/* Masks the text in a value of any shape. */
static json_t *mask_value(const json_t *value, const struct masks *masks)
{
	if (json_is_string(value)) {
		owned(char) masked = masks_apply_to_text(masks, json_string_value(value));

		return json_text(masked);
	}

	json_t *copy = json_copy((json_t *)value), *member = NULL;
	const char *key = NULL;
	size_t position = 0;

	json_array_foreach (value, position, member)
		json_array_set_new(copy, position, mask_value(member, masks));
	json_object_foreach ((json_t *)value, key, member)
		json_object_set_new(copy, key, mask_value(member, masks));
	return copy;
}

static json_t *list_names(const json_t *env)
{
	json_t *names = json_array(), *value = NULL;
	const char *name = NULL;

	json_object_foreach ((json_t *)env, name, value)
		json_array_append_new(names, json_string(name));
	return names;
}

/* Returns the bytes as a stream if they are too long for an entry, and otherwise NULL. */
static json_t *cut_if_long(const struct buffer *bytes, const struct masks *masks)
{
	if (bytes->size <= 2 * (size_t)HEAD_TAIL_EACH)
		return NULL;

	owned(json) stream = head_tail_of(bytes);

	return mask_stream(stream, masks, true);
}

static json_t *mask_and_bound(const json_t *value, const struct masks *masks)
{
	owned(json) masked = mask_value(value, masks);
	owned(char) text = json_is_string(masked) ? text_copy(json_string_value(masked)) :
						    json_canonical(masked);
	scoped(buffer) bytes = { 0 };

	buffer_add_text(&bytes, text);

	json_t *stream = cut_if_long(&bytes, masks);

	return stream ? stream : take(masked);
}

/* For a member that json_set_bytes() has written in base64. */
static void add_encoded(const json_t *details, const char *key, const struct masks *masks,
			json_t *into)
{
	owned(char) name = text_slice(key, strlen(key) - strlen(ENCODED));
	scoped(buffer) bytes = { 0 };
	scoped(buffer) masked = { 0 };
	scoped(error) malformed = { 0 };

	json_get_bytes(details, name, &bytes, &malformed);
	masks_apply(masks, &bytes, CUT_NOWHERE, &masked);

	json_t *stream = cut_if_long(&masked, masks);

	if (stream)
		json_object_set_new(into, name, stream);
	else
		json_set_bytes(into, name, &masked);
}

static json_t *prepare_member(const char *key, const json_t *value, const struct masks *masks,
			      bool keeps_output)
{
	owned(json) names = text_equal(key, "env") ? list_names(value) : NULL;

	/* A secret such as "exec" must not change what an entry is. */
	if (text_equal(key, "kind"))
		return json_deep_copy(value);
	if (text_equal(key, "argv"))
		return mask_value(value, masks);
	if (is_stream(value))
		return mask_stream(value, masks, keeps_output || text_equal(key, "stdin"));
	return mask_and_bound(names ? names : value, masks);
}

json_t *details_prepare(const json_t *details, const struct masks *masks, bool keeps_output)
{
	json_t *prepared = json_object(), *value = NULL;
	const char *key = NULL;

	json_object_foreach ((json_t *)details, key, value) {
		if (text_ends_with(key, ENCODED))
			add_encoded(details, key, masks, prepared);
		else
			json_object_set_new(prepared, key,
					    prepare_member(key, value, masks, keeps_output));
	}
	return prepared;
}
