#include "base/json_bytes.h"

#include <string.h>

#include "base/base64.h"
#include "base/text.h"

void json_set_bytes(json_t *object, const char *key, const struct buffer *bytes)
{
	const char *text = buffer_text(bytes);
	json_t *plain = strlen(text) == bytes->size ? json_string(text) : NULL;

	if (plain) {
		json_object_set_new(object, key, plain);
		return;
	}

	owned(char) encoded_key = text_format("%s_base64", key);
	owned(char) encoded = base64_encode(bytes);

	json_object_set_new(object, encoded_key, json_string(encoded));
}

int json_get_bytes(const json_t *object, const char *key, struct buffer *into, struct error *err)
{
	owned(char) encoded_key = text_format("%s_base64", key);
	const json_t *plain = json_object_get(object, key);
	const json_t *encoded = json_object_get(object, encoded_key);

	if (plain && encoded)
		return error_set(err, FAULT_USAGE, "give '%s' or '%s', not both", key, encoded_key);
	if (plain && !json_is_string(plain))
		return error_set(err, FAULT_USAGE, "'%s' is not a string", key);
	if (plain)
		buffer_add_text(into, json_string_value(plain));
	if (encoded &&
	    !(json_is_string(encoded) && base64_decode(json_string_value(encoded), into)))
		return error_set(err, FAULT_USAGE, "'%s' is not base64", encoded_key);
	return 0;
}
