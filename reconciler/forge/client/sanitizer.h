/*
 * Rewrites the JSON of a forge's reply, as it arrives, so that no text in it can make the
 * reply unreadable. Strangers write much of that text, and a parser that refuses one title
 * refuses the whole list.
 *
 *	A NUL, half of a surrogate pair, a raw control character, a malformed escape and a
 *	byte that is not UTF-8 each become U+FFFD, so the text equals no name that it resembles.
 *	A number that jansson cannot hold becomes null.
 *	A long string is cut between two characters.
 *
 * Everything else is copied, so what is not JSON stays malformed.
 */
#pragma once

#include "base/buffer.h"

/* In bytes of JSON. */
enum {
	/* Room for Paddock's longest comment, even with each character as a six-byte escape. */
	SANITIZER_STRING_MAX = 400 << 10,
	/* Once a reply is this large, its strings keep only the room that a name needs. */
	SANITIZER_LARGE_REPLY = 8 << 20,
	SANITIZER_NAME_MAX = 2 << 10,
};

/* Zeroed is the start of a reply. */
struct sanitizer {
	enum { SANITIZER_OUTSIDE, SANITIZER_IN_STRING, SANITIZER_IN_BAD_NUMBER } place;
	size_t room;	       /* what is left for the current string */
	struct buffer pending; /* input that may end within a character or a number */
};

void sanitizer_add(struct sanitizer *sanitizer, const char *bytes, size_t size, struct buffer *out);
/* Writes what is still pending, once the reply has ended. */
void sanitizer_finish(struct sanitizer *sanitizer, struct buffer *out);
void sanitizer_release(struct sanitizer *sanitizer);
