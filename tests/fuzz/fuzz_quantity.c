/* Durations, sizes, cores and moments. Each value is read back from its own spelling. */
#include "fuzz.h"

#include "base/clock.h"
#include "spec/fields/quantity.h"

static void check(const char *text, int (*parse)(const char *, int64_t *, struct error *),
		  char *(*format)(int64_t))
{
	scoped(error) err = { 0 };
	int64_t amount = 0, again = 0;

	if (parse(text, &amount, &err) < 0)
		return;

	owned(char) spelling = format(amount);

	assert(amount >= 0 && parse(spelling, &again, &err) == 0 && again == amount);
}

static void fuzz(const char *bytes UNUSED, size_t size UNUSED, const char *text)
{
	int64_t moment = 0, again = 0;

	check(text, duration_parse, duration_format);
	check(text, size_parse, size_format);
	check(text, cpu_parse, cpu_format);
	if (!clock_parse(text, &moment))
		return;

	owned(char) spelling = clock_format(moment);

	assert(clock_parse(spelling, &again) && again == moment);
}
