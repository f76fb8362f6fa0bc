/* Writes the answers that base/fileops.h describes. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

void answer_add_text(struct buffer *answer, const char *text);
void answer_add_number(struct buffer *answer, uint64_t number);

/* What a listing or a search has found so far. */
struct results {
	uint64_t room; /* how many more it takes */
	int64_t deadline_ms;
	bool truncated;	  /* there are more, or there may be */
	uint64_t skipped; /* files and directories that could not be read */
	struct buffer fields;
};

struct results results_start(uint64_t limit);
/* False once they are truncated, which they also are when their time is up. */
bool results_are_open(struct results *results);
/* Call it before adding the fields of one more. If there is no room, it sets `truncated`. */
bool results_admit(struct results *results);
void results_to_answer(const struct results *results, struct buffer *answer);
void results_release(struct results *results);
