#include "helpers/fileops/answer.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"

enum { RESULTS_BYTES_MAX = 1 << 20, RESULTS_MS = 30 * 1000 };

void answer_add_text(struct buffer *answer, const char *text)
{
	buffer_add(answer, text, strlen(text) + 1);
}

void answer_add_number(struct buffer *answer, uint64_t number)
{
	buffer_printf(answer, "%" PRIu64, number);
	answer_add_text(answer, "");
}

struct results results_start(uint64_t limit)
{
	return (struct results){ limit, clock_monotonic_ms() + RESULTS_MS };
}

bool results_are_open(struct results *results)
{
	results->truncated |= clock_left_ms(results->deadline_ms) == 0;
	return !results->truncated;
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
