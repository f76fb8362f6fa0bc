#include "transcript/masks.h"

#include <ctype.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "identity/keyring.h"
#include "transcript/transcript.h"

enum {
	VERSION = 1,
	/* A shorter line is not masked, since ordinary text is full of it. */
	SECRET_MIN = 4,
	VARIABLE_MIN = 6,
	/* How many lines are remembered. That bounds the time that a search can take. */
	SECRETS_KEPT = 4096,
	VARIABLES_KEPT = 512,
	BUCKETS = 256,
	TOKEN_MIN = 32, /* after the prefix */
	TOKEN_REACH = 1024,
};

#define HASH_BASE 0x9e3779b97f4a7c15U

struct mask {
	uint64_t hash;
	size_t length;
	uint8_t bucket;
	bool is_variable;

	/* These two are part of the index. */
	uint64_t power; /* HASH_BASE to the power of `length` */
	const struct mask *next;
};

struct mask_index {
	const struct mask *buckets[BUCKETS];
	size_t longest;
};

#define BASE64_URL "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

static const struct token_form {
	const char *prefix, *alphabet;
} token_forms[] = {
	{ API_KEY_PREFIX, "0123456789abcdef" },
	{ "ghs_", BASE64_URL "." },	/* what GitHub gives a stack */
	{ "eyJhbGci", BASE64_URL "." }, /* a JWT, whose header starts with {"alg" */
};

static uint64_t hash_more(uint64_t hash, char byte)
{
	return (hash + (unsigned char)byte + 1) * HASH_BASE;
}

static uint64_t hash_of(const char *bytes, size_t size)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < size; i++)
		hash = hash_more(hash, bytes[i]);
	return hash;
}

static uint8_t bucket_of(const char *bytes)
{
	return (uint8_t)(hash_of(bytes, SECRET_MIN) >> 56);
}

void masks_release(struct masks *masks)
{
	free(masks->items);
	free(masks->index);
	*masks = (struct masks){ 0 };
}

/* A variable that is passed again becomes the newest, so it is not forgotten while in use. */
static void add_mask(struct masks *masks, struct mask added)
{
	list_each (mask, masks) {
		if (mask->hash != added.hash || mask->length != added.length ||
		    mask->is_variable != added.is_variable)
			continue;
		if (!added.is_variable)
			return;
		masks->count--;
		memmove(mask, mask + 1,
			(size_t)(masks->items + masks->count - mask) * sizeof(*mask));
		break;
	}
	*list_add(masks) = added;
	masks->changed = true;
	free(take(masks->index));
}

/* Adds at most `room` lines, without the white space around them. Returns how many it added. */
static size_t add_lines(struct masks *masks, const char *value, bool is_variable, size_t room)
{
	size_t added = 0;

	while (*value && added < room) {
		const char *line = value + strspn(value, " \t\r\n");
		size_t length = strcspn(line, "\r\n");

		value = line + length;
		while (length > 0 && isblank((unsigned char)line[length - 1]))
			length--;
		if (length < (is_variable ? VARIABLE_MIN : SECRET_MIN))
			continue;
		add_mask(masks, (struct mask){ hash_of(line, length), length, bucket_of(line),
					       is_variable });
		added++;
	}
	return added;
}

void masks_add_secret(struct masks *masks, const char *value)
{
	add_lines(masks, value, false, SIZE_MAX);
}

void masks_add_variables(struct masks *masks, const json_t *env)
{
	size_t room = VARIABLES_KEPT;
	const char *name = NULL;
	json_t *value = NULL;

	json_object_foreach ((json_t *)env, name, value)
		if (json_is_string(value))
			room -= add_lines(masks, json_string_value(value), true, room);
}

static int load_file(const char *path, struct masks *masks, struct error *err)
{
	owned(json) json = NULL;

	if (json_read(path, &json, err) < 0 || json_check_version(json, VERSION, err) < 0)
		return -1;

	const json_t *stored = json_object_get(json, "masks");

	json_each (item, stored)
		*list_add(masks) = (struct mask){ (uint64_t)json_get_number(item, "hash"),
						  (size_t)json_get_number(item, "length"),
						  (uint8_t)json_get_number(item, "bucket"),
						  json_get_flag(item, "variable") };
	free(take(masks->index));
	return 0;
}

void masks_load(const char *data_dir, const char *incarnation, struct masks *masks)
{
	owned(char) path = transcript_side_path(data_dir, incarnation, TRANSCRIPT_MASKS);
	scoped(error) err = { 0 };

	if (load_file(path, masks, &err) < 0 && err.kind != FAULT_MISSING)
		log_warning("earlier values of secrets cannot be masked: %s", err.text);
}

int masks_save(const char *data_dir, const char *incarnation, const struct masks *masks,
	       struct error *err)
{
	owned(char) path = transcript_side_path(data_dir, incarnation, TRANSCRIPT_MASKS);
	json_t *stored = json_array();
	owned(json) json = json_pack("{si so}", "version", VERSION, "masks", stored);
	size_t secrets = 0, variables = 0;

	for (size_t i = masks->count; i-- > 0;) {
		const struct mask *mask = &masks->items[i];

		if (mask->is_variable ? ++variables > VARIABLES_KEPT : ++secrets > SECRETS_KEPT)
			continue;
		json_array_insert_new(stored, 0,
				      json_pack("{sI sI si sb}", "hash", (json_int_t)mask->hash,
						"length", (json_int_t)mask->length, "bucket",
						mask->bucket, "variable", mask->is_variable));
	}
	return json_write(path, json, (struct file_options){ .mode = 0600 }, err);
}

static uint64_t power_of_base(size_t exponent)
{
	uint64_t power = 1;

	for (uint64_t square = HASH_BASE; exponent > 0; exponent /= 2, square *= square)
		if (exponent % 2)
			power *= square;
	return power;
}

static const struct mask_index *index_of(struct masks *masks)
{
	if (masks->index)
		return masks->index;

	struct mask_index *index = masks->index = xalloc(sizeof(*index));

	list_each (mask, masks) {
		mask->power = power_of_base(mask->length);
		mask->next = index->buckets[mask->bucket];
		index->buckets[mask->bucket] = mask;
		index->longest = MAX(index->longest, mask->length);
	}
	return index;
}

/* The length of the longest value at that place, or 0. `hashes[N]` is of the first N bytes. */
static size_t value_at(const struct mask_index *index, const struct buffer *bytes,
		       const uint64_t *hashes, size_t at)
{
	size_t left = bytes->size - at, longest = 0;

	if (left < SECRET_MIN)
		return 0;
	for (const struct mask *mask = index->buckets[bucket_of(bytes->data + at)]; mask;
	     mask = mask->next)
		if (mask->length <= left &&
		    hashes[at + mask->length] - hashes[at] * mask->power == mask->hash)
			longest = MAX(longest, mask->length);
	return longest;
}

/* The length of the token that the text starts with, or 0. */
static size_t token_at(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(token_forms); i++) {
		const struct token_form *form = &token_forms[i];
		const char *rest = *text == *form->prefix ? text_after(text, form->prefix) : NULL;
		size_t length = rest ? strspn(rest, form->alphabet) : 0;

		if (length >= TOKEN_MIN)
			return strlen(form->prefix) + length;
	}
	return 0;
}

static bool is_inside_character(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

/* How many bytes at the cut could be a piece of a value. It splits no UTF-8 character. */
static size_t measure_margin(const struct buffer *bytes, enum cut_side cut, size_t reach)
{
	const char *data = bytes->data;
	size_t size = bytes->size, margin = 0;

	for (; cut != CUT_NOWHERE && margin < size; margin++) {
		size_t first_after = cut == CUT_AT_START ? margin : size - margin;
		char next = data[cut == CUT_AT_START ? margin : size - margin - 1];

		if (next == '\n' || (margin >= reach && !is_inside_character(data[first_after])))
			break;
	}
	return margin;
}

size_t masks_apply(struct masks *masks, const struct buffer *bytes, enum cut_side cut,
		   struct buffer *into)
{
	const struct mask_index *index = index_of(masks);
	size_t margin = measure_margin(bytes, cut, MAX(index->longest, (size_t)TOKEN_REACH));
	size_t start = cut == CUT_AT_START ? margin : 0, end = start + bytes->size - margin;
	uint64_t *hashes = xalloc((bytes->size + 1) * sizeof(*hashes));
	size_t value_end = 0, token_end = 0; /* of those found so far; they may overlap */
	bool was_hidden = false;

	for (size_t at = 0; at < bytes->size; at++)
		hashes[at + 1] = hash_more(hashes[at], bytes->data[at]);
	for (size_t at = 0; at < end; at++) {
		size_t length = value_at(index, bytes, hashes, at);

		value_end = MAX(value_end, at + length);
		if (at >= token_end)
			token_end = at + token_at(bytes->data + at);
		if (at < start)
			continue;

		bool is_hidden = at < value_end || at < token_end;

		if (!is_hidden)
			buffer_add(into, bytes->data + at, 1);
		else if (!was_hidden)
			buffer_add_text(into, MASKED);
		was_hidden = is_hidden;
	}
	free(hashes);
	return margin;
}

char *masks_apply_to_text(struct masks *masks, const char *text)
{
	scoped(buffer) plain = { 0 };
	struct buffer masked = { 0 };

	buffer_add_text(&plain, text);
	masks_apply(masks, &plain, CUT_NOWHERE, &masked);
	return buffer_take(&masked);
}
