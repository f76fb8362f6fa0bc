#include "transcript/masks.h"

#include <ctype.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "identity/keyring.h"
#include "identity/session_token.h"
#include "transcript/transcript.h"

enum {
	VERSION = 1,
	/* A shorter line is not masked, since ordinary text is full of it. */
	SECRET_MIN = MASK_LENGTH_MIN,
	VARIABLE_MIN = 6,
	/* How many lines are saved. */
	SECRETS_KEPT = 4096,
	VARIABLES_KEPT = 512,
	TOKEN_MIN = 32, /* after the prefix */
	TOKEN_REACH = 1024,
};

#define BASE64_URL "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

static const struct token_form {
	const char *prefix, *alphabet;
} token_forms[] = {
	{ API_KEY_PREFIX, "0123456789abcdef" },
	{ SESSION_TOKEN_PREFIX, "0123456789abcdef" },
	{ "ghs_", BASE64_URL "." },	/* what GitHub gives a stack */
	{ "eyJhbGci", BASE64_URL "." }, /* a JWT, whose header starts with {"alg" */
};

void masks_release(struct masks *masks)
{
	mask_set_release(&masks->set);
	masks->changed = false;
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
		/* A variable that is passed again is saved as the newest, so it is kept. */
		if (mask_set_add(&masks->set, mask_of_line(line, length, is_variable)) ||
		    is_variable)
			masks->changed = true;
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
		mask_set_add(&masks->set, (struct mask){ (uint64_t)json_get_number(item, "hash"),
							 (uint16_t)json_get_number(item, "bucket"),
							 (size_t)json_get_number(item, "length"),
							 json_get_flag(item, "variable") });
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
	struct mask *newest_first = mask_set_list(&masks->set);
	size_t secrets = 0, variables = 0;

	for (size_t i = 0; i < masks->set.count; i++) {
		const struct mask *mask = &newest_first[i];

		if (mask->is_variable ? ++variables > VARIABLES_KEPT : ++secrets > SECRETS_KEPT)
			continue;
		json_array_insert_new(stored, 0,
				      json_pack("{sI sI si sb}", "hash", (json_int_t)mask->hash,
						"length", (json_int_t)mask->length, "bucket",
						mask->bucket, "variable", mask->is_variable));
	}
	free(newest_first);
	return json_write(path, json, (struct file_options){ .mode = 0600 }, err);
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

/* How many bytes at the cut could be a piece of a value. It splits no UTF-8 character. */
static size_t measure_margin(const struct buffer *bytes, enum cut_side cut, size_t reach)
{
	const char *data = bytes->data;
	size_t size = bytes->size, margin = 0;

	for (; cut != CUT_NOWHERE && margin < size; margin++) {
		size_t first_after = cut == CUT_AT_START ? margin : size - margin;
		char next = data[cut == CUT_AT_START ? margin : size - margin - 1];

		if (next == '\n' ||
		    (margin >= reach && !text_continues_character(data[first_after])))
			break;
	}
	return margin;
}

size_t masks_apply(const struct masks *masks, const struct buffer *bytes, enum cut_side cut,
		   struct buffer *into)
{
	size_t margin = measure_margin(bytes, cut, MAX(masks->set.longest, (size_t)TOKEN_REACH));
	size_t start = cut == CUT_AT_START ? margin : 0, end = start + bytes->size - margin;
	size_t value_end = 0, token_end = 0; /* of those found so far; they may overlap */
	bool was_hidden = false;

	for (size_t at = 0; at < end; at++) {
		size_t length = mask_set_match(&masks->set, bytes->data + at, bytes->size - at);

		/* A long line is known by its start, and what is there may end sooner. */
		value_end = bytes->data[at] == '\n' ? at : MAX(value_end, at + length);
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
	return margin;
}

char *masks_apply_to_text(const struct masks *masks, const char *text)
{
	scoped(buffer) plain = { 0 };
	struct buffer masked = { 0 };

	buffer_add_text(&plain, text);
	masks_apply(masks, &plain, CUT_NOWHERE, &masked);
	return buffer_take(&masked);
}
