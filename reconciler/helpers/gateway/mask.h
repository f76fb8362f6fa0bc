/*
 * Overwrites a secret with as many asterisks in bytes that arrive in pieces, so that their length
 * stays the same. It also finds the secret as a URL or a JSON string would spell it.
 *
 * The last bytes of a piece may be the start of the secret, and are held back. They are not
 * compared with it, or a client could guess it byte by byte from what arrives when. But nothing is
 * held up to a byte that no secret has, such as a line break. The same goes for a delimiter, such
 * as a space or '}', unless the secret has one.
 */
#pragma once

#include "base/buffer.h"
#include "base/strings.h"

struct mask {
	struct strings spellings;
	size_t longest;
	bool has_delimiter;
	struct buffer held;
};

/* The secret must be printable ASCII, and not empty. */
void mask_init(struct mask *mask, const char *secret);
void mask_release(struct mask *mask);

/* For bytes that are complete. */
void mask_apply(const struct mask *mask, char *bytes, size_t size);
/* Takes the next piece, and adds what is safe to pass on to `out`. */
void mask_feed(struct mask *mask, const char *bytes, size_t size, struct buffer *out);
/* Adds what was held back. Call it only if the bytes are complete. */
void mask_finish(struct mask *mask, struct buffer *out);
