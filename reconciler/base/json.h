/* Helpers around the jansson library: owned(json), and conversions to Paddock's own types. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"
#include "base/file.h"
#include "base/map.h"
#include "base/strings.h"

DEFINE_OWNED_AS(json, json_t, json_decref)

/* A JSON string, or null for NULL. Text that is not UTF-8 goes through text_one_line(). */
json_t *json_text(const char *text);
/* A moment as clock_format() writes it, or null for 0. */
json_t *json_moment(int64_t moment);
json_t *json_from_strings(const struct strings *strings);
json_t *json_from_pairs(const struct pairs *pairs);

/*
 * These read a member of an object. If it is absent or has another type, they return NULL, 0 or
 * false, or add nothing.
 */
const char *json_get_text(const json_t *object, const char *key);
int64_t json_get_number(const json_t *object, const char *key);
int64_t json_get_moment(const json_t *object, const char *key);
bool json_get_flag(const json_t *object, const char *key);
void json_get_strings(const json_t *object, const char *key, struct strings *into);
void json_get_pairs(const json_t *object, const char *key, struct pairs *into);

/* Refuses duplicate keys. The message gives the position, and never quotes the text. */
int json_parse(const char *bytes, size_t size, json_t **out, struct error *err);
/* The same for a file of Paddock's own. */
int json_read(const char *path, json_t **out, struct error *err);
/* Replaces the file with the value, as json_pretty() writes it. */
int json_write(const char *path, const json_t *value, struct file_options options,
	       struct error *err);
/* Refuses a stored document whose "version" this program does not know. */
int json_check_version(const json_t *document, int newest, struct error *err);

/* Returns one line with sorted keys, so that equal values give equal text. */
char *json_canonical(const json_t *value);
/* Returns indented text, with the keys in the order of insertion and a final newline. */
char *json_pretty(const json_t *value);

/* Loops over the items of an array. Any other value has no items. `break` works as usual. */
#define json_each(item, array) \
	for (size_t at_##item = 0, once_##item = 1; once_##item; once_##item = 0) \
		for (json_t *item = NULL; (item = json_array_get(array, at_##item)); at_##item++)
