#include "model/codec.h"

#include <assert.h>
#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

static int expected(const char *what, struct error *err)
{
	return error_set(err, FAULT_INPUT, "it is not %s", what);
}

int codec_read(const struct codec *codec, const json_t *json, void *slot, struct error *err)
{
	if (!json || json_is_null(json))
		return error_set(err, FAULT_INPUT, "it is missing");
	return codec->read(codec, json, slot, err);
}

json_t *codec_write(const struct codec *codec, const void *slot)
{
	return codec->write(codec, slot);
}

void codec_copy(const struct codec *codec, void *copy, const void *object)
{
	assert(codec->fields);
	memcpy(copy, object, codec->size);
	codec_own_struct(codec, copy);
}

void codec_release(const struct codec *codec, void *object)
{
	assert(codec->fields);
	codec_release_struct(codec, object);
	memset(object, 0, codec->size);
}

/* Structs */

static bool is_row(const struct codec_field *field)
{
	return field->key || field->codec;
}

int codec_read_struct(const struct codec *codec, const json_t *json, void *slot, struct error *err)
{
	if (codec->version && json_check_version(json, codec->version, err) < 0)
		return -1;
	if (!json_is_object(json))
		return expected("an object", err);
	for (const struct codec_field *field = codec->fields; is_row(field); field++) {
		if (!field->key || field->derive)
			continue;

		const json_t *value = json_object_get(json, field->key);

		if ((!value || json_is_null(value)) && !(field->flags & CODEC_REQUIRED))
			continue;
		if (codec_read(field->codec, value, (char *)slot + field->offset, err) < 0)
			return error_wrap(err, "'%s'", field->key);
	}
	return 0;
}

static bool is_empty(const json_t *value)
{
	return json_is_null(value) || json_is_false(value) ||
	       (json_is_array(value) && json_array_size(value) == 0) ||
	       (json_is_object(value) && json_object_size(value) == 0);
}

static void write_field(const struct codec_field *field, const void *object, json_t *json)
{
	owned(json) value = field->derive ?
				    field->derive(object) :
				    codec_write(field->codec, (const char *)object + field->offset);

	if ((field->flags & CODEC_ZERO_AS_NULL) && json_integer_value(value) == 0) {
		json_decref(value);
		value = json_null();
	}
	if (!(field->flags & CODEC_OMIT_EMPTY) || !is_empty(value))
		json_object_set(json, field->key, value);
}

json_t *codec_write_struct(const struct codec *codec, const void *slot)
{
	if (codec->is_null && codec->is_null(slot))
		return json_null();

	json_t *json = json_object();

	if (codec->version)
		json_object_set_new(json, "version", json_integer(codec->version));
	for (const struct codec_field *field = codec->fields; is_row(field); field++)
		if (field->key)
			write_field(field, slot, json);
	return json;
}

void codec_own_struct(const struct codec *codec, void *slot)
{
	for (const struct codec_field *field = codec->fields; is_row(field); field++)
		if (field->codec && field->codec->own)
			field->codec->own(field->codec, (char *)slot + field->offset);
}

void codec_release_struct(const struct codec *codec, void *slot)
{
	for (const struct codec_field *field = codec->fields; is_row(field); field++)
		if (field->codec && field->codec->release)
			field->codec->release(field->codec, (char *)slot + field->offset);
}

/* Lists of structs */

/* The layout that every list shares; see list_add(). */
struct __attribute__((may_alias)) any_list {
	char *items;
	size_t count;
};

static void *add_item(struct any_list *list, size_t size)
{
	list->items = list_grow(list->items, list->count, size);
	return list->items + size * list->count++;
}

int codec_read_list(const struct codec *codec, const json_t *json, void *slot, struct error *err)
{
	struct any_list *list = slot;

	if (!json_is_array(json))
		return expected("a list", err);
	json_each (item, json)
		if (codec_read(codec->item, item, add_item(list, codec->item->size), err) < 0)
			return error_wrap(err, "item %zu", list->count);
	return 0;
}

json_t *codec_write_list(const struct codec *codec, const void *slot)
{
	const struct any_list *list = slot;
	json_t *json = json_array();

	for (size_t i = 0; i < list->count; i++)
		json_array_append_new(json, codec_write(codec->item,
							list->items + i * codec->item->size));
	return json;
}

void codec_own_list(const struct codec *codec, void *slot)
{
	struct any_list *list = slot;
	const struct any_list original = *list;
	size_t size = codec->item->size;

	*list = (struct any_list){ 0 };
	for (size_t i = 0; i < original.count; i++)
		codec_copy(codec->item, add_item(list, size), original.items + i * size);
}

void codec_release_list(const struct codec *codec, void *slot)
{
	struct any_list *list = slot;

	for (size_t i = 0; i < list->count; i++)
		codec_release(codec->item, list->items + i * codec->item->size);
	free(list->items);
	*list = (struct any_list){ 0 };
}

/* Enums, written by name */

int codec_read_enum(const struct codec *codec, const json_t *json, void *slot, struct error *err)
{
	int index = text_index(json_string_value(json), codec->names, codec->name_count);

	if (index < 0)
		return expected("a name that this version knows", err);
	*(unsigned *)slot = (unsigned)index;
	return 0;
}

json_t *codec_write_enum(const struct codec *codec, const void *slot)
{
	unsigned index = *(const unsigned *)slot;

	assert(index < codec->name_count);
	return json_text(codec->names[index]);
}

/* Text */

static int read_text(const struct codec *codec UNUSED, const json_t *json, void *slot,
		     struct error *err)
{
	*(char **)slot = text_copy(json_string_value(json));
	return json_is_string(json) ? 0 : expected("text", err);
}

static int read_hex(const struct codec *codec, const json_t *json, void *slot, struct error *err)
{
	return text_is_hex(json_string_value(json)) ? read_text(codec, json, slot, err) :
						      expected("hexadecimal", err);
}

static json_t *write_text(const struct codec *codec UNUSED, const void *slot)
{
	return json_text(*(char *const *)slot);
}

static void own_text(const struct codec *codec UNUSED, void *slot)
{
	*(char **)slot = text_copy(*(char **)slot);
}

static void release_text(const struct codec *codec UNUSED, void *slot)
{
	free(*(char **)slot);
}

const struct codec codec_text = { read_text, write_text, own_text, release_text };
const struct codec codec_hex = { read_hex, write_text, own_text, release_text };

/* Flags, numbers and times */

static int read_bool(const struct codec *codec UNUSED, const json_t *json, void *slot,
		     struct error *err)
{
	*(bool *)slot = json_is_true(json);
	return json_is_boolean(json) ? 0 : expected("true or false", err);
}

static json_t *write_bool(const struct codec *codec UNUSED, const void *slot)
{
	return json_boolean(*(const bool *)slot);
}

static bool is_between(const json_t *json, json_int_t min, json_int_t max)
{
	return json_is_integer(json) && json_integer_value(json) >= min &&
	       json_integer_value(json) <= max;
}

static int read_unsigned(const struct codec *codec UNUSED, const json_t *json, void *slot,
			 struct error *err)
{
	*(unsigned *)slot = (unsigned)json_integer_value(json);
	return is_between(json, 0, UINT_MAX) ? 0 : expected("a count", err);
}

static int read_uid(const struct codec *codec, const json_t *json, void *slot, struct error *err)
{
	static_assert(sizeof(uid_t) == sizeof(unsigned), "a user id is handled as unsigned");

	return is_between(json, 1, INT32_MAX) ? read_unsigned(codec, json, slot, err) :
						expected("a stack's user id", err);
}

static json_t *write_unsigned(const struct codec *codec UNUSED, const void *slot)
{
	return json_integer(*(const unsigned *)slot);
}

static int read_int64(const struct codec *codec UNUSED, const json_t *json, void *slot,
		      struct error *err)
{
	*(int64_t *)slot = json_integer_value(json);
	return json_is_integer(json) ? 0 : expected("a whole number", err);
}

static json_t *write_int64(const struct codec *codec UNUSED, const void *slot)
{
	return json_integer(*(const int64_t *)slot);
}

static int read_moment(const struct codec *codec UNUSED, const json_t *json, void *slot,
		       struct error *err)
{
	return json_is_string(json) && clock_parse(json_string_value(json), slot) ?
		       0 :
		       expected("a time", err);
}

static json_t *write_moment(const struct codec *codec UNUSED, const void *slot)
{
	return json_moment(*(const int64_t *)slot);
}

const struct codec codec_bool = { read_bool, write_bool };
const struct codec codec_unsigned = { read_unsigned, write_unsigned };
const struct codec codec_uid = { read_uid, write_unsigned };
const struct codec codec_int64 = { read_int64, write_int64 };
const struct codec codec_moment = { read_moment, write_moment };

/* Collections of text */

static int read_strings(const struct codec *codec UNUSED, const json_t *json, void *slot,
			struct error *err)
{
	if (!json_is_array(json))
		return expected("a list", err);
	json_each (item, json) {
		if (!json_is_string(item))
			return expected("a list of text", err);
		strings_add(slot, json_string_value(item));
	}
	return 0;
}

static json_t *write_strings(const struct codec *codec UNUSED, const void *slot)
{
	return json_from_strings(slot);
}

static void own_strings(const struct codec *codec UNUSED, void *slot)
{
	struct strings copy = { 0 };

	strings_extend(&copy, slot);
	*(struct strings *)slot = copy;
}

static void release_strings(const struct codec *codec UNUSED, void *slot)
{
	strings_release(slot);
}

static int read_pairs(const struct codec *codec UNUSED, const json_t *json, void *slot,
		      struct error *err)
{
	const char *key = NULL;
	json_t *value = NULL;

	if (!json_is_object(json))
		return expected("an object", err);
	json_object_foreach ((json_t *)json, key, value) {
		if (json_is_string(value))
			pairs_set(slot, key, json_string_value(value));
		else if (!json_is_null(value))
			return expected("an object of text", err);
	}
	return 0;
}

static json_t *write_pairs(const struct codec *codec UNUSED, const void *slot)
{
	return json_from_pairs(slot);
}

static void own_pairs(const struct codec *codec UNUSED, void *slot)
{
	struct pairs copy = { 0 };

	pairs_extend(&copy, slot);
	*(struct pairs *)slot = copy;
}

static void release_pairs(const struct codec *codec UNUSED, void *slot)
{
	pairs_release(slot);
}

const struct codec codec_strings = { read_strings, write_strings, own_strings, release_strings };
const struct codec codec_pairs = { read_pairs, write_pairs, own_pairs, release_pairs };

/* JSON that is passed on as it is */

static int read_json(const struct codec *codec UNUSED, const json_t *json, void *slot,
		     struct error *err UNUSED)
{
	*(json_t **)slot = json_incref((json_t *)json);
	return 0;
}

static json_t *write_json(const struct codec *codec UNUSED, const void *slot)
{
	json_t *json = *(json_t *const *)slot;

	return json ? json_incref(json) : json_null();
}

static void own_json(const struct codec *codec UNUSED, void *slot)
{
	json_incref(*(json_t **)slot);
}

static void release_json(const struct codec *codec UNUSED, void *slot)
{
	json_decref(*(json_t **)slot);
}

const struct codec codec_json = { read_json, write_json, own_json, release_json };
