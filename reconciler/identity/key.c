#include "identity/key.h"

#include <openssl/evp.h>
#include <openssl/pem.h>

#include "base/file.h"

enum { PEM_MAX = 4096 };

struct key {
	EVP_PKEY *pair;
	struct public_key public;
};

DEFINE_OWNED_AS(bio, BIO, BIO_free)
DEFINE_OWNED_AS(context, EVP_MD_CTX, EVP_MD_CTX_free)
DEFINE_OWNED_AS(pkey, EVP_PKEY, EVP_PKEY_free)

/* Takes the pair. NULL unless it is an Ed25519 one. */
static struct key *key_new(EVP_PKEY *pair)
{
	owned(key) key = xalloc(sizeof(*key));
	size_t size = KEY_PUBLIC_SIZE;

	key->pair = pair;
	if (!pair || EVP_PKEY_get_id(pair) != EVP_PKEY_ED25519 ||
	    EVP_PKEY_get_raw_public_key(pair, key->public.bytes, &size) != 1)
		return NULL;
	return take(key);
}

int key_create(const char *path, struct key **out, struct error *err)
{
	const struct file_options secret = { .mode = 0600, .durable = true };
	owned(key) key = key_new(EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"));
	owned(bio) pem = BIO_new(BIO_s_secmem());
	owned(char) directory = path_parent(path);
	owned(char) above = path_parent(directory);
	char *text = NULL;

	if (!key || !pem || !PEM_write_bio_PrivateKey(pem, key->pair, NULL, NULL, 0, NULL, NULL))
		return error_set(err, FAULT_TRANSIENT, "OpenSSL cannot make an Ed25519 key");

	size_t size = (size_t)BIO_get_mem_data(pem, &text);

	if (directory_make(directory, 0700, err) < 0 || directory_sync(above, err) < 0 ||
	    file_replace(path, text, size, secret, err) < 0)
		return -1;
	*out = take(key);
	return 0;
}

int key_load(const char *path, struct key **out, struct error *err)
{
	scoped(buffer) text = { 0 };
	char no_passphrase[] = ""; /* without one, OpenSSL would ask on the terminal */

	if (file_read(path, PEM_MAX, &text, err) < 0)
		return -1;

	owned(bio) pem = BIO_new_mem_buf(buffer_text(&text), (int)text.size);

	*out = key_new(pem ? PEM_read_bio_PrivateKey(pem, NULL, NULL, no_passphrase) : NULL);
	if (text.data)
		OPENSSL_cleanse(text.data, text.size);
	if (!*out)
		return error_set(err, FAULT_INPUT, "'%s' is not an Ed25519 key in PEM form", path);
	return 0;
}

void key_free(struct key *key)
{
	if (key)
		EVP_PKEY_free(key->pair);
	free(key);
}

const struct public_key *key_public(const struct key *key)
{
	return &key->public;
}

int key_sign(const struct key *key, const void *bytes, size_t size,
	     unsigned char signature[KEY_SIGNATURE_SIZE], struct error *err)
{
	owned(context) context = EVP_MD_CTX_new();
	size_t room = KEY_SIGNATURE_SIZE;

	if (!context || EVP_DigestSignInit(context, NULL, NULL, NULL, key->pair) != 1 ||
	    EVP_DigestSign(context, signature, &room, bytes, size) != 1)
		return error_set(err, FAULT_TRANSIENT, "OpenSSL cannot sign with the key");
	return 0;
}

bool key_has_signed(const struct public_key *signer, const void *bytes, size_t size,
		    const unsigned char signature[KEY_SIGNATURE_SIZE])
{
	owned(context) context = EVP_MD_CTX_new();
	owned(pkey) key = EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, signer->bytes,
						      KEY_PUBLIC_SIZE);

	return context && key && EVP_DigestVerifyInit(context, NULL, NULL, NULL, key) == 1 &&
	       EVP_DigestVerify(context, signature, KEY_SIGNATURE_SIZE, bytes, size) == 1;
}
