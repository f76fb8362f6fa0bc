/*
 * Reads, writes, copies and frees a struct from one table, which has a row for each member.
 *
 * To add a member to a model type, add it to the struct and give it a row. Members are written in
 * the order of their rows. An absent or null member is read as zero, so a new row can read what an
 * earlier version stored. Unknown keys are skipped.
 *
 * Specs have tables of their own (spec/fields/field.h), since people write them in YAML.
 */
#pragma once

#include "base/json.h"

/* How one C type is handled. `slot` points to a value of that type. */
struct codec {
	/* `json` is never null, and the slot is zeroed. It can be released after a failure too. */
	int (*read)(const struct codec *codec, const json_t *json, void *slot, struct error *err);
	json_t *(*write)(const struct codec *codec, const void *slot);
	/* Turns a bytewise copy into one that owns what it points to. NULL for plain values. */
	void (*own)(const struct codec *codec, void *slot);
	void (*release)(const struct codec *codec, void *slot); /* NULL for plain values */

	/* For CODEC_STRUCT(). */
	size_t size;
	const struct codec_field *fields;  /* ended by an empty row */
	int version;			   /* written first and checked first, unless it is 0 */
	bool (*is_null)(const void *slot); /* says when it is written as null; or NULL */

	/* For CODEC_ENUM(). */
	const char *const *names;
	size_t name_count;

	const struct codec *item; /* for CODEC_LIST() */
};

enum codec_flags {
	CODEC_REQUIRED = 1 << 0,     /* it is an error if the member is absent or null */
	CODEC_OMIT_EMPTY = 1 << 1,   /* null, false, [] and {} are left out */
	CODEC_ZERO_AS_NULL = 1 << 2, /* the number 0 is written as null */
};

struct codec_field {
	const char *key; /* NULL for a member that is copied and freed, but not stored */
	const struct codec *codec;
	size_t offset;
	unsigned flags;
	/* In place of a codec: works the key's value out from the whole struct. It is not read. */
	json_t *(*derive)(const void *object);
};

extern const struct codec codec_text;	  /* char * */
extern const struct codec codec_hex;	  /* char *, of hexadecimal digits */
extern const struct codec codec_bool;	  /* bool */
extern const struct codec codec_unsigned; /* unsigned */
extern const struct codec codec_uid;	  /* uid_t, and never root's */
extern const struct codec codec_int64;	  /* int64_t or uint64_t */
extern const struct codec codec_moment;	  /* int64_t, written by clock_format() */
extern const struct codec codec_strings;  /* struct strings */
extern const struct codec codec_pairs;	  /* struct pairs */
extern const struct codec codec_json;	  /* json_t *, shared and not copied */

/* Each of these begins the initialiser of a `struct codec`. */
#define CODEC_STRUCT(name, rows) \
	codec_read_struct, codec_write_struct, codec_own_struct, codec_release_struct, \
		.size = sizeof(struct name), .fields = (rows)
#define CODEC_ENUM(array) \
	codec_read_enum, codec_write_enum, .names = (array), .name_count = ARRAY_SIZE(array)
/* The slot is the `items` of a list of structs, which its `count` follows. */
#define CODEC_LIST(item_codec) \
	codec_read_list, codec_write_list, codec_own_list, codec_release_list, .item = (item_codec)

/* Fills a zeroed slot. An error names the member, as in "'clone': 'uid': it is not a user id". */
int codec_read(const struct codec *codec, const json_t *json, void *slot, struct error *err);
json_t *codec_write(const struct codec *codec, const void *slot);
/* These two are for structs. The first overwrites `copy`; the second leaves the struct zeroed. */
void codec_copy(const struct codec *codec, void *copy, const void *object);
void codec_release(const struct codec *codec, void *object);

/* The parts of the macros above. */
int codec_read_struct(const struct codec *codec, const json_t *json, void *slot, struct error *err);
json_t *codec_write_struct(const struct codec *codec, const void *slot);
void codec_own_struct(const struct codec *codec, void *slot);
void codec_release_struct(const struct codec *codec, void *slot);
int codec_read_enum(const struct codec *codec, const json_t *json, void *slot, struct error *err);
json_t *codec_write_enum(const struct codec *codec, const void *slot);
int codec_read_list(const struct codec *codec, const json_t *json, void *slot, struct error *err);
json_t *codec_write_list(const struct codec *codec, const void *slot);
void codec_own_list(const struct codec *codec, void *slot);
void codec_release_list(const struct codec *codec, void *slot);
