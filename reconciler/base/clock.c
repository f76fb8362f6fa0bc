#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <time.h>

#include "base/text.h"

int64_t clock_now_us(void)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME, &now);
	return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_now(void)
{
	return clock_now_us() / 1000000;
}

int64_t clock_monotonic_ms(void)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int clock_left_ms(int64_t deadline_ms)
{
	int64_t left = deadline_ms - clock_monotonic_ms();

	return left < 0 ? 0 : (int)MIN(left, INT_MAX);
}

void clock_sleep_ms(int64_t duration_ms)
{
	struct timespec left = { duration_ms / 1000, duration_ms % 1000 * 1000000 };

	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		continue;
}

char *clock_format(int64_t moment)
{
	time_t seconds = moment;
	struct tm parts = { 0 };
	char text[64] = "";

	if (gmtime_r(&seconds, &parts))
		strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", &parts);
	return text_copy(text);
}

bool clock_parse(const char *text, int64_t *moment)
{
	static const char *const formats[] = { "%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%d" };
	/*
	 * An offset can move the time out of the years 0 to 9999, which are all that the format can
	 * write.
	 */
	const int64_t year_0 = -62167219200, year_10000 = 253402300800;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		struct tm parts = { 0 };
		const char *rest = strptime(text, formats[i], &parts);

		if (!rest || *rest)
			continue;

		long offset = parts.tm_gmtoff;
		int day = parts.tm_mday;

		*moment = timegm(&parts) - offset;
		/* timegm() turns 30 February into a day in March. */
		return parts.tm_mday == day && *moment >= year_0 && *moment < year_10000;
	}
	return false;
}
