#include "base/json_members.h"

bool json_is_given(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return value && !json_is_null(value);
}

int json_need_text(const json_t *object, const char *key, const char **text, struct error *err)
{
	*text = json_get_text(object, key);
	return *text ? 0 : error_set(err, FAULT_USAGE, "the request needs '%s', as a string", key);
}

int json_allow_text(const json_t *object, const char *key, const char **text, struct error *err)
{
	return json_is_given(object, key) ? json_need_text(object, key, text, err) : 0;
}

int json_allow_flag(const json_t *object, const char *key, bool *flag, struct error *err)
{
	const json_t *value = json_object_get(object, key);

	if (json_is_boolean(value))
		*flag = json_is_true(value);
	else if (json_is_given(object, key))
		return error_set(err, FAULT_USAGE, "'%s' takes true or false", key);
	return 0;
}

int json_allow_strings(const json_t *object, const char *key, struct strings *into,
		       struct error *err)
{
	const json_t *value = json_object_get(object, key);
	size_t before = into->count;

	json_get_strings(object, key, into);
	if (!json_is_given(object, key) ||
	    (json_is_array(value) && json_array_size(value) == into->count - before))
		return 0;
	return error_set(err, FAULT_USAGE, "the request needs '%s' as a list of strings", key);
}
