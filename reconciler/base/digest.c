#include "base/digest.h"

/*
 * Use OpenSSL's older interface. The newer one first loads its configuration and providers, which
 * takes milliseconds.
 */
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"

char *digest_bytes(const void *bytes, size_t size)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];
	SHA256_CTX state;

	SHA256_Init(&state);
	SHA256_Update(&state, bytes, size);
	SHA256_Final(digest, &state);
	return text_hex(digest, sizeof(digest));
}

char *digest_text(const char *text)
{
	return digest_bytes(text, strlen(text));
}

char *digest_arguments(const struct strings *argv)
{
	owned(json) list = json_from_strings(argv);
	owned(char) canonical = json_canonical(list);

	return digest_text(canonical);
}
