#include "base/base64.h"

#include <openssl/evp.h>
#include <string.h>

#define ALPHABET "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

char *base64_encode(const struct buffer *bytes)
{
	char *text = xalloc((bytes->size / 3 + 1) * 4 + 1);

	EVP_EncodeBlock((unsigned char *)text, (const unsigned char *)buffer_text(bytes),
			(int)bytes->size);
	return text;
}

/* The padding is handled here, since OpenSSL accepts it anywhere and counts it as data. */
bool base64_decode(const char *text, struct buffer *into)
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
