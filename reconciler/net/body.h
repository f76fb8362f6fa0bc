/* Finds where the body of an HTTP/1 message ends. Nothing here does I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum body_state {
	BODY_OVER, /* complete, or malformed */
	BODY_ENDLESS,
	BODY_COUNTED,
	BODY_CHUNK_SIZE,
	BODY_CHUNK_EXTENSION,
	BODY_CHUNK_DATA,
	BODY_CHUNK_END,
	BODY_TRAILER_START,
	BODY_TRAILER,
};

/* Start with BODY_ENDLESS, BODY_CHUNK_SIZE, or BODY_COUNTED and the length. Zeroed is no body. */
struct body {
	enum body_state state;
	uint64_t left;
};

/* Takes the next bytes from the sender, and returns how many of them belong to the body. */
size_t body_take(struct body *body, const char *bytes, size_t size);
