#include "spec/fields/cron.h"

#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/buffer.h"
#include "base/text.h"
#include "spec/fields/forms.h"

#define SEPARATORS " \t\n"

enum { MINUTE_S = 60, HOUR_S = 60 * MINUTE_S, DAY_S = 24 * HOUR_S };
enum { MINUTE, HOUR, DAY, MONTH, WEEKDAY, COLUMNS };
enum { SUNDAY = 0, SUNDAY_AGAIN = 7 };

static const char *const months[] = { "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul",
				      "Aug", "Sep", "Oct", "Nov", "Dec", NULL };
static const char *const weekdays[] = { "Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", NULL };

static const struct column {
	const char *name;
	unsigned min, max;
	const char *const *words; /* for the values from `min` on */
} columns[COLUMNS] = {
	[MINUTE] = { "minute", 0, 59 },
	[HOUR] = { "hour", 0, 23 },
	[DAY] = { "day of the month", 1, 31 },
	[MONTH] = { "month", 1, 12, months },
	[WEEKDAY] = { "day of the week", SUNDAY, SUNDAY_AGAIN, weekdays },
};

/* A set of values has one bit for each. */
static uint64_t range_set(uint64_t first, uint64_t last, uint64_t step)
{
	uint64_t set = 0;

	for (uint64_t value = first; value <= last; value += step)
		set |= UINT64_C(1) << value;
	return set;
}

static bool has(uint64_t set, unsigned value)
{
	return set >> value & 1;
}

static int parse_value(const struct column *column, const char *text, uint64_t *value,
		       struct error *err)
{
	for (unsigned i = 0; column->words && column->words[i]; i++) {
		*value = column->min + i;
		if (strcasecmp(text, column->words[i]) == 0)
			return 0;
	}
	if (text_to_number(text, column->max, value) && *value >= column->min)
		return 0;
	error_set(err, FAULT_INPUT, "'%.60s' is no %s", text, column->name);
	return error_hint(err, "write %u to %u%s", column->min, column->max,
			  column->words ? ", or the first three letters of the name" : "");
}

/* One item of a list: `*`, a value or a range, the first and last with a step. Cuts up the text. */
static int parse_item(const struct column *column, char *text, uint64_t *set, struct error *err)
{
	char *range = strsep(&text, "/");
	uint64_t first = column->min, last = column->max, step = 1;

	if (text && (!text_to_number(text, column->max + 1, &step) || step == 0))
		return error_set(err, FAULT_INPUT, "'%.60s' is no step for the %s: it is 1 to %u",
				 text, column->name, column->max + 1);
	if (!text_equal(range, "*")) {
		const char *start = strsep(&range, "-");

		if (parse_value(column, start, &first, err) < 0 ||
		    parse_value(column, range ? range : start, &last, err) < 0)
			return -1;
		if (text && !range) {
			error_set(err, FAULT_INPUT, "a step needs a range or '*' before it");
			return error_hint(err, "write %s-%u/%s", start, column->max, text);
		}
		if (column == &columns[WEEKDAY] && last == SUNDAY && first > last)
			last = SUNDAY_AGAIN;
		if (first > last)
			return error_set(err, FAULT_INPUT, "range %s-%s runs backwards", start,
					 range);
	}
	*set |= range_set(first, last, step);
	return 0;
}

static int parse_column(const struct column *column, const char *text, uint64_t *set,
			struct error *err)
{
	owned(char) copy = text_copy(text);

	for (char *rest = copy; rest;)
		if (parse_item(column, strsep(&rest, ","), set, err) < 0)
			return -1;
	return 0;
}

static void add_numbers(struct buffer *text, const char *before, unsigned which, uint64_t set)
{
	const struct column *column = &columns[which];

	if (set == range_set(column->min, column->max, 1)) {
		buffer_printf(text, "%s*", before);
		return;
	}
	for (unsigned value = column->min; value <= column->max; value++) {
		if (has(set, value)) {
			buffer_printf(text, "%s%02u", before, value);
			before = ",";
		}
	}
}

/* A calendar that fires on those `days` of the month that are one of the `days_of_week`. */
static void add_calendar(const uint64_t *sets, uint64_t days, uint64_t days_of_week,
			 struct strings *calendars)
{
	scoped(strings) names = { 0 };
	scoped(buffer) text = { 0 };

	for (unsigned day = 1; day <= SUNDAY_AGAIN; day++)
		if (has(days_of_week, day) || has(days_of_week, day % SUNDAY_AGAIN))
			strings_add(&names, weekdays[day % SUNDAY_AGAIN]);
	if (names.count < SUNDAY_AGAIN) {
		owned(char) joined = strings_join(&names, ",");

		buffer_printf(&text, "%s ", joined);
	}
	add_numbers(&text, "*-", MONTH, sets[MONTH]);
	add_numbers(&text, "-", DAY, days);
	add_numbers(&text, " ", HOUR, sets[HOUR]);
	add_numbers(&text, ":", MINUTE, sets[MINUTE]);
	strings_addf(calendars, "%s:00 UTC", text.data);
}

static bool date_exists(const uint64_t *sets)
{
	static const unsigned lengths[] = { 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };

	for (unsigned i = 0; i < ARRAY_SIZE(lengths); i++)
		if (has(sets[MONTH], i + 1) && sets[DAY] & range_set(1, lengths[i], 1))
			return true;
	return false;
}

/* The values that each column allows. */
struct schedule {
	uint64_t sets[COLUMNS];
	/* In cron, when neither kind of day starts with '*', matching either is enough. */
	bool either_day;
};

static int parse_schedule(const char *text, struct schedule *schedule, struct error *err)
{
	scoped(strings) fields = { 0 };

	strings_split(&fields, text, SEPARATORS);
	if (fields.count != COLUMNS) {
		error_set(err, FAULT_INPUT, "a schedule has five fields, not %zu", fields.count);
		return error_hint(err, "minute, hour, day, month, day of the week: "
				       "\"0 3 * * *\" is every day at 03:00 UTC");
	}
	for (size_t i = 0; i < COLUMNS; i++)
		if (parse_column(&columns[i], fields.items[i], &schedule->sets[i], err) < 0)
			return -1;
	if (!date_exists(schedule->sets))
		return error_set(err, FAULT_INPUT, "none of those months has such a day");
	schedule->either_day = fields.items[DAY][0] != '*' && fields.items[WEEKDAY][0] != '*';
	return 0;
}

int cron_to_calendars(const char *text, struct strings *calendars, struct error *err)
{
	struct schedule schedule = { 0 };
	const uint64_t *sets = schedule.sets;

	if (parse_schedule(text, &schedule, err) < 0)
		return -1;
	if (schedule.either_day) {
		add_calendar(sets, sets[DAY], UINT64_MAX, calendars);
		add_calendar(sets, range_set(1, columns[DAY].max, 1), sets[WEEKDAY], calendars);
	} else {
		add_calendar(sets, sets[DAY], sets[WEEKDAY], calendars);
	}
	return 0;
}

static bool allows_date(const struct schedule *schedule, const struct tm *date)
{
	const uint64_t *sets = schedule->sets;
	bool day = has(sets[DAY], (unsigned)date->tm_mday);
	bool weekday = has(sets[WEEKDAY], (unsigned)date->tm_wday) ||
		       (date->tm_wday == SUNDAY && has(sets[WEEKDAY], SUNDAY_AGAIN));

	return has(sets[MONTH], (unsigned)date->tm_mon + 1) &&
	       (schedule->either_day ? day || weekday : day && weekday);
}

int64_t cron_next(const char *text, int64_t after)
{
	scoped(error) ignored = { 0 };
	struct schedule schedule = { 0 };
	time_t moment = after - after % MINUTE_S + MINUTE_S;
	struct tm date;

	if (parse_schedule(text, &schedule, &ignored) < 0)
		return 0;
	/* Each date falls on each day of the week in time, so the search ends. */
	while (gmtime_r(&moment, &date)) {
		if (!allows_date(&schedule, &date))
			moment += DAY_S - moment % DAY_S;
		else if (!has(schedule.sets[HOUR], (unsigned)date.tm_hour))
			moment += HOUR_S - moment % HOUR_S;
		else if (!has(schedule.sets[MINUTE], (unsigned)date.tm_min))
			moment += MINUTE_S;
		else
			return moment;
	}
	return 0;
}

static int refine_schedule(char **schedule, struct error *err)
{
	scoped(strings) calendars = { 0 };
	scoped(strings) fields = { 0 };

	if (cron_to_calendars(*schedule, &calendars, err) < 0)
		return -1;
	strings_split(&fields, *schedule, SEPARATORS);
	text_move(schedule, strings_join(&fields, " "));
	return 0;
}

const struct type type_schedule = { &form_text, .refine = refine_schedule };
