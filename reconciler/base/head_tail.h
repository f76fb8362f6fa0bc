/* Keeps the first and the last bytes of a stream of any length. A zeroed one is empty. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

enum { HEAD_TAIL_EACH = 8 << 10 };

struct head_tail {
	uint64_t size;		  /* of the whole stream */
	struct buffer head, tail; /* each of at most HEAD_TAIL_EACH bytes; they never overlap */
};

void head_tail_add(struct head_tail *kept, const void *bytes, size_t size);
void head_tail_release(struct head_tail *kept);
/* Gives {size, head, tail}, the last two as json_set_bytes() writes them. */
json_t *head_tail_to_json(const struct head_tail *kept);
/* The same for bytes that are all at hand. */
json_t *head_tail_of(const struct buffer *bytes);
