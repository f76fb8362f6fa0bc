#include "base/json.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

json_t *json_text(const char *text)
{
	json_t *value = text ? json_string(text) : json_null();

	if (value)
		return value;

	owned(char) escaped = text_one_line(text);

	return json_string(escaped);
}

json_t *json_moment(int64_t moment)
{
	owned(char) text = moment ? clock_format(moment) : NULL;

	return json_text(text);
}

json_t *json_from_strings(const struct strings *strings)
{
	json_t *array = json_array();

	list_each (text, strings)
		json_array_append_new(array, json_text(*text));
	return array;
}

json_t *json_from_pairs(const struct pairs *pairs)
{
	json_t *object = json_object();

	list_each (pair, pairs)
		json_object_set_new(object, pair->key, json_text(pair->value));
	return object;
}

const char *json_get_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

int64_t json_get_number(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

int64_t json_get_moment(const json_t *object, const char *key)
{
	const char *text = json_get_text(object, key);
	int64_t moment = 0;

	return text && clock_parse(text, &moment) ? moment : 0;
}

bool json_get_flag(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

void json_get_strings(const json_t *object, const char *key, struct strings *into)
{
	const json_t *array = json_object_get(object, key);

	json_each (item, array)
		if (json_is_string(item))
			strings_add(into, json_string_value(item));
}

void json_get_pairs(const json_t *object, const char *key, struct pairs *into)
{
	json_t *members = json_object_get(object, key);
	const char *name = NULL;
	json_t *value = NULL;

	json_object_foreach (members, name, value)
		if (json_is_string(value))
			pairs_set(into, name, json_string_value(value));
}

int json_parse(const char *bytes, size_t size, json_t **out, struct error *err)
{
	json_error_t problem = { 0 };
	json_t *value = json_loadb(size ? bytes : "", size, JSON_REJECT_DUPLICATES, &problem);

	if (!value)
		return error_set(err, FAULT_INPUT, "malformed JSON at line %d, column %d",
				 problem.line, problem.column);
	*out = value;
	return 0;
}

int json_read(const char *path, json_t **out, struct error *err)
{
	enum { FILE_MAX = 16 << 20 };
	scoped(buffer) text = { 0 };

	if (file_read(path, FILE_MAX, &text, err) < 0)
		return -1;
	if (json_parse(text.data, text.size, out, err) < 0)
		return error_wrap(err, "cannot read '%s'", path);
	return 0;
}

int json_write(const char *path, const json_t *value, struct file_options options,
	       struct error *err)
{
	owned(char) text = json_pretty(value);

	return file_replace_text(path, text, options, err);
}

int json_check_version(const json_t *document, int newest, struct error *err)
{
	long long version = json_get_number(document, "version");

	if (version < 1)
		return error_set(err, FAULT_INPUT, "it has no format version");
	if (version > newest) {
		error_set(err, FAULT_INPUT,
			  "it has format version %lld, and this program reads up to %d", version,
			  newest);
		return error_hint(err, "a newer Paddock wrote it; upgrade this one");
	}
	return 0;
}

static char *dump(const json_t *value, size_t flags)
{
	char *text = json_dumps(value, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));

	if (!text)
		out_of_memory();
	return text;
}

char *json_canonical(const json_t *value)
{
	return dump(value, JSON_COMPACT | JSON_SORT_KEYS);
}

char *json_pretty(const json_t *value)
{
	owned(char) text = dump(value, JSON_INDENT(2));

	return text_format("%s\n", text);
}
