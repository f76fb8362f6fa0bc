#include "spec/fields/cron.h"

#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/buffer.h"
#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/fields/time_zone.h"

#define SEPARATORS " \t\n"

enum { MINUTE_S = 60, HOUR_S = 60 * MINUTE_S, DAY_S = 24 * HOUR_S };
enum { MINUTE, HOUR, DAY, MONTH, WEEKDAY, COLUMNS };
enum { SUNDAY = 0, SUNDAY_AGAIN = 7 };
/* How far ahead changes of the clocks are provided for. A reboot sets every timer anew. */
enum { HORIZON_S = 10 * 366 * DAY_S };

static const struct {
	const char *name, *fields;
} macros[] = {
	{ "@hourly", "0 * * * *" },   { "@daily", "0 0 * * *" },   { "@midnight", "0 0 * * *" },
	{ "@weekly", "0 0 * * 0" },   { "@monthly", "0 0 1 * *" }, { "@yearly", "0 0 1 1 *" },
	{ "@annually", "0 0 1 1 *" },
};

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
			 const char *zone, struct strings *calendars)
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
	strings_addf(calendars, "%s:00 %s", text.data, zone);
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

static bool allows_date(const struct schedule *schedule, const struct tm *date)
{
	const uint64_t *sets = schedule->sets;
	bool day = has(sets[DAY], (unsigned)date->tm_mday);
	bool weekday = has(sets[WEEKDAY], (unsigned)date->tm_wday) ||
		       (date->tm_wday == SUNDAY && has(sets[WEEKDAY], SUNDAY_AGAIN));

	return has(sets[MONTH], (unsigned)date->tm_mon + 1) &&
	       (schedule->either_day ? day || weekday : day && weekday);
}

/* `local` is what the zone's clocks show, counted as if that were UTC. */
static bool allows(const struct schedule *schedule, time_t local)
{
	struct tm date;

	return gmtime_r(&local, &date) && allows_date(schedule, &date) &&
	       has(schedule->sets[HOUR], (unsigned)date.tm_hour) &&
	       has(schedule->sets[MINUTE], (unsigned)date.tm_min);
}

/* Adds a calendar for some minutes of the hour of UTC that has the moment in it. */
static void add_single_hour(time_t moment, uint64_t minutes, struct strings *calendars)
{
	scoped(buffer) text = { 0 };
	struct tm date;

	if (!minutes || !gmtime_r(&moment, &date))
		return;
	add_numbers(&text, ":", MINUTE, minutes);
	strings_addf(calendars, "%d-%02d-%02d %02d%s:00 UTC", date.tm_year + 1900, date.tm_mon + 1,
		     date.tm_mday, date.tm_hour, text.data);
}

/* systemd skips a time that the clocks jump over. Such a run takes place at the jump instead. */
static void add_skipped_run(const struct schedule *schedule, const struct clock_change *change,
			    struct strings *calendars)
{
	bool skipped = false;

	for (int64_t offset = change->offset_before_s; offset < change->offset_after_s;
	     offset += MINUTE_S)
		skipped = skipped || allows(schedule, change->moment + offset);
	if (skipped)
		add_single_hour(change->moment, UINT64_C(1) << change->moment % HOUR_S / MINUTE_S,
				calendars);
}

/* systemd passes a repeated time only once, which would leave an hourly schedule with a gap. */
static void add_repeated_runs(const struct schedule *schedule, const struct clock_change *change,
			      struct strings *calendars)
{
	int64_t repeated_s = change->offset_before_s - change->offset_after_s;
	int64_t end = change->moment + repeated_s;
	uint64_t minutes = 0;

	for (int64_t moment = change->moment - repeated_s; moment < end; moment += MINUTE_S) {
		int64_t offset = moment < change->moment ? change->offset_before_s :
							   change->offset_after_s;

		if (allows(schedule, moment + offset))
			minutes |= UINT64_C(1) << moment % HOUR_S / MINUTE_S;
		if ((moment + MINUTE_S) % HOUR_S == 0 || moment + MINUTE_S >= end) {
			add_single_hour(moment, minutes, calendars);
			minutes = 0;
		}
	}
}

static void add_clock_changes(const struct schedule *schedule, const char *zone, int64_t now,
			      struct strings *calendars)
{
	bool hourly = schedule->sets[HOUR] == range_set(0, columns[HOUR].max, 1);
	scoped(clock_changes) changes = { 0 };

	time_zone_changes(zone, now - DAY_S, now + HORIZON_S, &changes);
	list_each (change, &changes)
		(hourly ? add_repeated_runs : add_skipped_run)(schedule, change, calendars);
}

int cron_to_calendars(const char *text, const char *zone, int64_t now, struct strings *calendars,
		      struct error *err)
{
	struct schedule schedule = { 0 };
	const uint64_t *sets = schedule.sets;
	const char *name = zone ? zone : "UTC";

	if (parse_schedule(text, &schedule, err) < 0 || (zone && time_zone_check(zone, err) < 0))
		return -1;
	if (schedule.either_day) {
		add_calendar(sets, sets[DAY], UINT64_MAX, name, calendars);
		add_calendar(sets, range_set(1, columns[DAY].max, 1), sets[WEEKDAY], name,
			     calendars);
	} else {
		add_calendar(sets, sets[DAY], sets[WEEKDAY], name, calendars);
	}
	if (zone)
		add_clock_changes(&schedule, zone, now, calendars);
	return 0;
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

static int expand_macro(char **schedule, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(macros); i++)
		if (strcasecmp(*schedule, macros[i].name) == 0) {
			text_set(schedule, macros[i].fields);
			return 0;
		}
	error_set(err, FAULT_INPUT, "'%.60s' is no macro for a schedule", *schedule);
	return error_hint(err, "there are @hourly, @daily, @weekly, @monthly and @yearly");
}

static int refine_schedule(char **schedule, struct error *err)
{
	struct schedule parsed = { 0 };
	scoped(strings) fields = { 0 };

	text_trim_end(*schedule);
	if ((**schedule == '@' && expand_macro(schedule, err) < 0) ||
	    parse_schedule(*schedule, &parsed, err) < 0)
		return -1;
	strings_split(&fields, *schedule, SEPARATORS);
	text_move(schedule, strings_join(&fields, " "));
	return 0;
}

const struct type type_schedule = { &form_text, .refine = refine_schedule };
