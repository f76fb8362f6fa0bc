/* Parses the head of an HTTP/1 message: its first line and its fields. Nothing here does I/O. */
#pragma once

#include "base/buffer.h"
#include "base/strings.h"

enum { HEAD_MAX = 32 << 10, HEAD_FIELDS_MAX = 256 };

struct head {
	char *first_line;
	struct head_fields {
		struct head_field {
			char *name, *value;
		} * items;
		size_t count;
	} fields;
};

/* The size of the head that the bytes start with, empty line included; 0 if more must come. */
size_t head_size(const char *bytes, size_t size);
/*
 * Parses a head whose size head_size() gave. It is strict, so that the server cannot read the bytes
 * differently: it allows no folded line, no control character and no space before a colon. Release
 * the head even on failure.
 */
bool head_parse(const char *bytes, size_t size, struct head *head);
void head_release(struct head *head);

/* How many fields have the name. `value` is set to that of the last, or to NULL. */
size_t head_find(const struct head *head, const char *name, const char **value);
/* Adds the fields that are meant for the far end, without Host, each with its line ending. */
void head_forward(const struct head *head, struct buffer *into);
bool head_is_token(const char *text);
