#include "identity/hmac.h"

#include <ctype.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

#define FORM_PREFIX "payload="

enum { SECRET_MAX = 4096 };

struct hmac {
	EVP_MAC_CTX *body;

	EVP_MAC_CTX *payload; /* of a form's field, decoded; NULL once the body is no such form */
	size_t prefix_seen;   /* how much of FORM_PREFIX has come */
	unsigned digits_due;  /* of a %XX, which may be split across two pieces */
	unsigned char escaped;
};

DEFINE_OWNED_AS(mac, EVP_MAC, EVP_MAC_free)

int hmac_read_secret(const char *path, struct buffer *secret, struct error *err)
{
	if (file_read(path, SECRET_MAX, secret, err) < 0)
		return error_wrap(err, "no webhook secret");
	while (secret->size > 0 && isspace((unsigned char)secret->data[secret->size - 1]))
		secret->data[--secret->size] = '\0';
	if (secret->size == 0)
		return error_set(err, FAULT_INPUT, "the webhook secret in '%s' is empty", path);
	return 0;
}

int hmac_new(const struct buffer *secret, struct hmac **out, struct error *err)
{
	const OSSL_PARAM sha256[] = {
		OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, "SHA256", 0),
		OSSL_PARAM_construct_end(),
	};
	owned(mac) algorithm = EVP_MAC_fetch(NULL, "HMAC", NULL);
	owned(hmac) hmac = xalloc(sizeof(*hmac));

	hmac->body = algorithm ? EVP_MAC_CTX_new(algorithm) : NULL;
	if (hmac->body &&
	    EVP_MAC_init(hmac->body, (const unsigned char *)secret->data, secret->size, sha256))
		hmac->payload = EVP_MAC_CTX_dup(hmac->body);
	if (!hmac->payload)
		return error_set(err, FAULT_TRANSIENT, "OpenSSL cannot compute an HMAC-SHA256");
	*out = take(hmac);
	return 0;
}

void hmac_free(struct hmac *hmac)
{
	if (!hmac)
		return;
	EVP_MAC_CTX_free(hmac->body);
	EVP_MAC_CTX_free(hmac->payload);
	free(hmac);
}

/* Takes one byte of a form, and adds what it completes. False if this is not the form. */
static bool decode(struct hmac *hmac, unsigned char byte, struct buffer *decoded)
{
	if (hmac->prefix_seen < strlen(FORM_PREFIX))
		return byte == (unsigned char)FORM_PREFIX[hmac->prefix_seen++];
	if (hmac->digits_due > 0) {
		if (!isxdigit(byte))
			return false;
		hmac->escaped = (unsigned char)(hmac->escaped * 16 + OPENSSL_hexchar2int(byte));
		if (--hmac->digits_due == 0)
			buffer_add(decoded, &hmac->escaped, 1);
	} else if (byte == '%') {
		hmac->digits_due = 2;
	} else {
		buffer_add(decoded, byte == '+' ? (const void *)" " : &byte, 1);
	}
	return true;
}

static void update(EVP_MAC_CTX *state, const void *bytes, size_t size)
{
	if (!EVP_MAC_update(state, bytes, size))
		out_of_memory();
}

void hmac_add(struct hmac *hmac, const void *bytes, size_t size)
{
	scoped(buffer) decoded = { 0 };

	update(hmac->body, bytes, size);
	for (size_t i = 0; i < size && hmac->payload; i++)
		if (!decode(hmac, ((const unsigned char *)bytes)[i], &decoded))
			EVP_MAC_CTX_free(take(hmac->payload));
	if (hmac->payload)
		update(hmac->payload, buffer_text(&decoded), decoded.size);
}

static char *finish(EVP_MAC_CTX *state)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];
	size_t size = 0;

	if (!EVP_MAC_final(state, digest, &size, sizeof(digest)))
		out_of_memory();

	owned(char) hex = text_hex(digest, size);

	return text_format("sha256=%s", hex);
}

char *hmac_sign(struct hmac *hmac)
{
	return finish(hmac->body);
}

static bool finish_and_compare(EVP_MAC_CTX *state, const char *signature)
{
	owned(char) expected = finish(state);
	size_t length = strlen(expected);

	return signature && strlen(signature) == length &&
	       CRYPTO_memcmp(signature, expected, length) == 0;
}

bool hmac_matches(struct hmac *hmac, const char *signature)
{
	bool is_form = hmac->payload && hmac->prefix_seen == strlen(FORM_PREFIX) &&
		       !hmac->digits_due;

	return finish_and_compare(hmac->body, signature) ||
	       (is_form && finish_and_compare(hmac->payload, signature));
}
