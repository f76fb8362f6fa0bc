#include "base/json_bytes.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/text.h"

#define ALPHABET "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

void json_set_bytes(json_t *object, const char *key, const struct buffer *bytes)
{
	const char *text = buffer_text(bytes);
	json_t *plain = strlen(text) == bytes->size ? json_string(text) : NULL;

	if (plain) {
		json_object_set_new(object, key, plain);
		return;
	}

	owned(char) encoded_key = text_format("%s_base64", key);
	owned(char) encoded = xalloc((bytes->size / 3 + 1) * 4 + 1);

	EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)text, (int)bytes->size);
	json_object_set_new(object, encoded_key, json_string(encoded));
}

/* The padding is handled here, since OpenSSL accepts it anywhere and counts it as data. */
static bool decode(const char *text, struct buffer *into)
{
	size_t digits = strspn(text, ALPHABET), padding = strspn(text + digits, "=");
	size_t length = digits + padding;
	owned(char) bytes = xalloc(length + 1);

	if (text[length] || padding > 2 || length % 4 != 0 ||
	    EVP_DecodeBlock((unsigned char *)bytes, (const unsigned char *)text, (int)length) < 0)
		return false;
	buffer_add(into, bytes, length / 4 * 3 - padding);
	return true;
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
	if (encoded && !(json_is_string(encoded) && decode(json_string_value(encoded), into)))
		return error_set(err, FAULT_USAGE, "'%s' is not base64", encoded_key);
	return 0;
}
