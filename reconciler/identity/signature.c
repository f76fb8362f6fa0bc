#include "identity/signature.h"

#include <arpa/inet.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>

#include "base/buffer.h"
#include "base/strings.h"
#include "base/text.h"

#define MAGIC "SSHSIG"
#define NAMESPACE "git"
#define ARMOUR_BEGIN "-----BEGIN SSH SIGNATURE-----\n"
#define ARMOUR_END "-----END SSH SIGNATURE-----"

enum { FORMAT_VERSION = 1, ARMOUR_COLUMNS = 70 };
/* After the magic word, the version, the algorithm's name and three lengths. */
#define ENVELOPE_KEY_AT (strlen(MAGIC SIGNATURE_ALGORITHM) + 4 * sizeof(uint32_t))

static void add_number(struct buffer *out, size_t number)
{
	uint32_t wire = htonl((uint32_t)number);

	buffer_add(out, &wire, sizeof(wire));
}

/* SSH's "string": a length, then the bytes. */
static void add_string(struct buffer *out, const void *bytes, size_t size)
{
	add_number(out, size);
	buffer_add(out, bytes, size);
}

static void add_text(struct buffer *out, const char *text)
{
	add_string(out, text, strlen(text));
}

/* A key or a signature, after the name of its algorithm. */
static void add_typed(struct buffer *out, const unsigned char *bytes, size_t size)
{
	add_text(out, SIGNATURE_ALGORITHM);
	add_string(out, bytes, size);
}

static void add_parameters(struct buffer *out)
{
	add_text(out, NAMESPACE);
	add_text(out, ""); /* reserved */
	add_text(out, "sha512");
}

/* The bytes that the key signs in place of the message. */
static void add_statement(struct buffer *out, const void *message, size_t size)
{
	unsigned char hash[SHA512_DIGEST_LENGTH];

	SHA512(message, size, hash);
	buffer_add_text(out, MAGIC);
	add_parameters(out);
	add_string(out, hash, sizeof(hash));
}

static char *base64(const struct buffer *bytes)
{
	char *text = xalloc((bytes->size + 2) / 3 * 4 + 1);

	EVP_EncodeBlock((unsigned char *)text, (unsigned char *)bytes->data, (int)bytes->size);
	return text;
}

/* The envelope is the binary form that the armour encodes. It ends in the signature's bytes. */
static void add_envelope(struct buffer *out, const struct public_key *signer,
			 const unsigned char signature[KEY_SIGNATURE_SIZE])
{
	scoped(buffer) typed_key = { 0 };
	scoped(buffer) typed_signature = { 0 };

	add_typed(&typed_key, signer->bytes, KEY_PUBLIC_SIZE);
	add_typed(&typed_signature, signature, KEY_SIGNATURE_SIZE);
	buffer_add_text(out, MAGIC);
	add_number(out, FORMAT_VERSION);
	add_string(out, typed_key.data, typed_key.size);
	add_parameters(out);
	add_string(out, typed_signature.data, typed_signature.size);
}

static char *make_armour(const struct public_key *signer,
			 const unsigned char signature[KEY_SIGNATURE_SIZE])
{
	scoped(buffer) envelope = { 0 };
	struct buffer armour = { 0 };

	add_envelope(&envelope, signer, signature);

	owned(char) text = base64(&envelope);

	buffer_add_text(&armour, ARMOUR_BEGIN);
	for (size_t at = 0; at < strlen(text); at += ARMOUR_COLUMNS)
		buffer_printf(&armour, "%.*s\n", ARMOUR_COLUMNS, text + at);
	buffer_add_text(&armour, ARMOUR_END);
	return buffer_take(&armour);
}

int signature_make(const struct key *key, const void *message, size_t size, char **armour,
		   struct error *err)
{
	unsigned char signature[KEY_SIGNATURE_SIZE];
	scoped(buffer) statement = { 0 };

	add_statement(&statement, message, size);
	if (key_sign(key, statement.data, statement.size, signature, err) < 0)
		return -1;
	*armour = make_armour(key_public(key), signature);
	return 0;
}

/* Adds what the text encodes, if that has the size of `model`. */
static bool decode_same_size(const struct buffer *model, const char *text, struct buffer *into)
{
	size_t length = (model->size + 2) / 3 * 4;
	owned(char) bytes = xalloc(length);

	if (strlen(text) != length ||
	    EVP_DecodeBlock((unsigned char *)bytes, (const unsigned char *)text, (int)length) <
		    (int)model->size)
		return false;
	buffer_add(into, bytes, model->size);
	return true;
}

/*
 * Fetches the key and the signature from where an envelope of ours has them. Building
 * the armour again then checks every other field without a parser.
 */
static bool extract(const char *armour, struct public_key *signer,
		    unsigned char signature[KEY_SIGNATURE_SIZE])
{
	const char *body = text_after(armour, ARMOUR_BEGIN);
	scoped(buffer) model = { 0 };
	scoped(buffer) envelope = { 0 };
	scoped(strings) lines = { 0 };

	if (!body)
		return false;
	add_envelope(&model, &(struct public_key){ 0 }, (unsigned char[KEY_SIGNATURE_SIZE]){ 0 });
	strings_split(&lines, body, "\n");
	strings_remove(&lines, ARMOUR_END);

	owned(char) text = strings_join(&lines, "");

	if (!decode_same_size(&model, text, &envelope))
		return false;
	memcpy(signer->bytes, buffer_text(&envelope) + ENVELOPE_KEY_AT, KEY_PUBLIC_SIZE);
	memcpy(signature, buffer_text(&envelope) + envelope.size - KEY_SIGNATURE_SIZE,
	       KEY_SIGNATURE_SIZE);

	owned(char) expected = make_armour(signer, signature);

	return text_equal(armour, expected);
}

bool signature_claimed_signer(const char *armour, struct public_key *signer)
{
	unsigned char signature[KEY_SIGNATURE_SIZE];

	return extract(armour, signer, signature);
}

int signature_check(const struct public_key *signer, const void *message, size_t size,
		    const char *armour, struct error *err)
{
	unsigned char signature[KEY_SIGNATURE_SIZE] = { 0 };
	scoped(buffer) statement = { 0 };
	struct public_key claimed;

	if (!extract(armour, &claimed, signature) || memcmp(&claimed, signer, sizeof(claimed)) != 0)
		return error_set(err, FAULT_INPUT, "the signature was not made with this key");
	add_statement(&statement, message, size);
	if (!key_has_signed(signer, statement.data, statement.size, signature))
		return error_set(err, FAULT_INPUT, "the signature does not match what it signs");
	return 0;
}

char *signature_public_text(const struct public_key *signer)
{
	scoped(buffer) typed_key = { 0 };

	add_typed(&typed_key, signer->bytes, KEY_PUBLIC_SIZE);

	owned(char) text = base64(&typed_key);

	return text_format(SIGNATURE_ALGORITHM " %s", text);
}

bool signature_read_public(const char *line, struct public_key *signer)
{
	scoped(strings) words = { 0 };
	scoped(buffer) model = { 0 };
	scoped(buffer) typed_key = { 0 };
	size_t at = 1;

	strings_split(&words, line, " \t\r");
	while (at < words.count && !text_equal(words.items[at - 1], SIGNATURE_ALGORITHM))
		at++;
	add_typed(&model, (unsigned char[KEY_PUBLIC_SIZE]){ 0 }, KEY_PUBLIC_SIZE);
	if (at >= words.count || *words.items[0] == '#' ||
	    !decode_same_size(&model, words.items[at], &typed_key))
		return false;

	size_t heading = model.size - KEY_PUBLIC_SIZE;

	memcpy(signer->bytes, buffer_text(&typed_key) + heading, KEY_PUBLIC_SIZE);
	return memcmp(buffer_text(&typed_key), buffer_text(&model), heading) == 0;
}

char *signature_allowed_signer(const struct public_key *signer, const char *principal)
{
	owned(char) key = signature_public_text(signer);

	return text_format("%s namespaces=\"" NAMESPACE "\" %s", principal, key);
}
