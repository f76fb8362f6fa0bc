/*
 * Cuts bytes down to what a model should be given at once. A NUL must follow the bytes somewhere,
 * as it does in a buffer.
 */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

/* The most that a result shows of one thing, such as a file or a stream: about 10,000 tokens. */
enum { EXCERPT_MAX = 32 << 10 };

/* Whether the bytes are UTF-8 without a NUL. */
bool excerpt_is_text(const char *bytes, size_t size);
/* How many bytes to take, of `max` at most, to end after a line or else after a character. */
size_t excerpt_fit(const char *bytes, size_t size, size_t max);
/* How many bytes to skip so that `max` at most are left, from a line's or character's start. */
size_t excerpt_skip(const char *bytes, size_t size, size_t max);

/* Adds all of the bytes, with \xNN for each that is not text. */
void excerpt_add(struct buffer *text, const char *bytes, size_t size);
/* The same, but beyond `max` a note takes the place of the middle. `advice` says how to get it. */
void excerpt_add_ends(struct buffer *text, const char *bytes, size_t size, size_t max,
		      const char *advice);
/* As excerpt_add(), for a member that json_set_bytes() has written. */
void excerpt_add_member(struct buffer *text, const json_t *object, const char *key);
