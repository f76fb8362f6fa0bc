/*
 * Overwrites a secret with as many asterisks in bytes that arrive in pieces, so that their length
 * stays the same. It also finds the secret as a URL or a JSON string would spell it.
 *
 * The last bytes of a piece may be the start of the secret, and are held back. How many depends
 * only on the secret's length and not on its text, so a client cannot test guesses by what arrives
 * when. A secret has no line break, so a whole line, such as a server-sent event's, is never held.
 */
#pragma once

#include "base/buffer.h"
#include "base/strings.h"

struct mask {
	struct strings spellings;
	size_t longest;
	struct buffer held;
};

/* The secret must not be empty. */
void mask_init(struct mask *mask, const char *secret);
void mask_release(struct mask *mask);

/* For bytes that are complete. */
void mask_apply(const struct mask *mask, char *bytes, size_t size);
/* Takes the next piece, and adds what is safe to pass on to `out`. */
void mask_feed(struct mask *mask, const char *bytes, size_t size, struct buffer *out);
/* Adds what was held back. Call it only if the bytes are complete. */
void mask_finish(struct mask *mask, struct buffer *out);
