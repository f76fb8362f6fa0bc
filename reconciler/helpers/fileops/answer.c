#include "helpers/fileops/answer.h"

#include <inttypes.h>
#include <string.h>

enum { RESULTS_BYTES_MAX = 1 << 20 };

void answer_add_text(struct buffer *answer, const char *text)
{
	buffer_add(answer, text, strlen(text) + 1);
}

void answer_add_number(struct buffer *answer, uint64_t number)
{
	buffer_printf(answer, "%" PRIu64, number);
	answer_add_text(answer, "");
}

bool results_admit(struct results *results)
{
	if (results->room == 0 || results->fields.size >= RESULTS_BYTES_MAX) {
		results->truncated = true;
		return false;
	}
	results->room--;
	return true;
}

void results_to_answer(const struct results *results, struct buffer *answer)
{
	answer_add_number(answer, results->truncated);
	answer_add_number(answer, results->skipped);
	buffer_add(answer, buffer_text(&results->fields), results->fields.size);
}

void results_release(struct results *results)
{
	buffer_release(&results->fields);
}
