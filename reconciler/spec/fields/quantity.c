#include "spec/fields/quantity.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/text.h"

#define DIGITS "0123456789"

enum { DAYS_MAX = 3650, DAY_S = 24 * 3600 };

static const struct unit {
	char letter;
	int64_t seconds;
} units[] = { { 'd', DAY_S }, { 'h', 3600 }, { 'm', 60 }, { 's', 1 } };

static int refuse_duration(const char *text, struct error *err)
{
	if (*text && !text[strspn(text, DIGITS)]) {
		error_set(err, FAULT_INPUT, "duration '%.60s' has no unit", text);
		return error_hint(err, "write %.60ss for seconds, or use m, h or d", text);
	}
	error_set(err, FAULT_INPUT, "'%.60s' is not a duration", text);
	return error_hint(err, "write whole numbers of d, h, m and s, such as 90s, 1h30m or 2d");
}

int duration_parse(const char *text, int64_t *seconds, struct error *err)
{
	const int64_t max = (int64_t)DAYS_MAX * DAY_S;
	const char *at = text;
	int64_t total = 0;

	for (const struct unit *unit = units; unit < units + ARRAY_SIZE(units); unit++) {
		size_t length = strspn(at, DIGITS);
		owned(char) digits = text_slice(at, length);
		uint64_t count = 0;

		if (length == 0 || at[length] != unit->letter)
			continue;
		if (!text_to_number(digits, (uint64_t)((max - total) / unit->seconds), &count)) {
			error_set(err, FAULT_INPUT, "duration '%.60s' is too long", text);
			return error_hint(err, "the longest is %dd", DAYS_MAX);
		}
		total += (int64_t)count * unit->seconds;
		at += length + 1;
		at += strspn(at, " ");
	}
	if (*at || at == text)
		return refuse_duration(text, err);
	*seconds = total;
	return 0;
}

/* Spells the duration in the units whose bits are set; NULL if they leave a remainder. */
static char *spell(int64_t seconds, unsigned chosen)
{
	scoped(buffer) text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!(chosen & 1U << i) || seconds < units[i].seconds)
			continue;
		buffer_printf(&text, "%" PRId64 "%c", seconds / units[i].seconds, units[i].letter);
		seconds %= units[i].seconds;
	}
	return seconds == 0 ? buffer_take(&text) : NULL;
}

char *duration_format(int64_t seconds)
{
	const unsigned all = (1U << ARRAY_SIZE(units)) - 1;

	if (seconds <= 0)
		return text_copy("0s");

	char *best = spell(seconds, all);

	for (unsigned chosen = 1; chosen < all; chosen++) {
		owned(char) text = spell(seconds, chosen);

		if (text && (!best || strlen(text) < strlen(best)))
			text_move(&best, take(text));
	}
	return best;
}

/* Reads a number with up to three decimals, times 1000. Returns what follows it, or NULL. */
static const char *read_thousandths(const char *text, int64_t *thousandths)
{
	size_t length = strspn(text, DIGITS);
	owned(char) digits = text_slice(text, length);
	const char *at = text + length;
	uint64_t whole = 0;

	if (!text_to_number(digits, INT64_MAX / 1000 - 1, &whole))
		return NULL;
	*thousandths = (int64_t)whole * 1000;
	if (*at != '.')
		return at;
	length = strspn(++at, DIGITS);
	if (length < 1 || length > 3)
		return NULL;
	for (int64_t weight = 100; length > 0; length--, weight /= 10)
		*thousandths += (*at++ - '0') * weight;
	return at;
}

static const char size_letters[] = "BKMGT";

/* The bytes in a unit such as "M", "Mi" or "MiB", or 0. */
static int64_t size_unit(const char *unit)
{
	static const char *const endings[] = { "", "i", "b", "ib" };
	const char *letter = *unit ? strchr(size_letters, toupper((unsigned char)*unit)) : NULL;

	if (letter == size_letters)
		return unit[1] ? 0 : 1;
	for (size_t i = 0; letter && i < ARRAY_SIZE(endings); i++)
		if (strcasecmp(unit + 1, endings[i]) == 0)
			return (int64_t)1 << 10 * (letter - size_letters);
	return 0;
}

int size_parse(const char *text, int64_t *bytes, struct error *err)
{
	int64_t thousandths = 0;
	const char *rest = read_thousandths(text, &thousandths);
	int64_t unit = rest ? size_unit(rest + (*rest == ' ')) : 0;

	if (!unit) {
		error_set(err, FAULT_INPUT,
			  rest && !*rest ? "size '%.60s' has no unit" : "'%.60s' is not a size",
			  text);
		return error_hint(err, "write a number of K, M, G or T, such as 512M or 1.5G");
	}
	if (thousandths > INT64_MAX / unit)
		return error_set(err, FAULT_INPUT, "size '%.60s' is too large", text);
	*bytes = thousandths * unit / 1000;
	return 0;
}

char *size_format(int64_t bytes)
{
	const char *letter = size_letters;

	for (; letter[1] && bytes > 0 && bytes % 1024 == 0; letter++)
		bytes /= 1024;
	return text_format("%" PRId64 "%c", bytes, *letter);
}

int cpu_parse(const char *text, int64_t *milli, struct error *err)
{
	int64_t thousandths = 0;
	const char *rest = read_thousandths(text, &thousandths);

	if (!rest || (*rest && (!text_equal(rest, "m") || strchr(text, '.')))) {
		error_set(err, FAULT_INPUT, "'%.60s' is not a number of cores", text);
		return error_hint(err, "write it like 2, 0.5 or 500m");
	}
	*milli = *rest ? thousandths / 1000 : thousandths;
	return 0;
}

char *cpu_format(int64_t milli)
{
	char *text = text_format("%" PRId64 ".%03" PRId64, milli / 1000, milli % 1000);
	char *last = text + strlen(text) - 1;

	while (*last == '0')
		*last-- = '\0';
	if (*last == '.')
		*last = '\0';
	return text;
}
