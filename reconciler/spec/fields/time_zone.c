#include "spec/fields/time_zone.h"

#include <string.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "spec/fields/forms.h"

#define DATABASE "/usr/share/zoneinfo/tzdata.zi"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HINT "write it as 'timedatectl list-timezones' does, such as Europe/Berlin"

enum { NAME_MAX_LENGTH = 64, DATABASE_MAX = 4 << 20, DAY_S = 24 * 3600 };

/* Empty until time_zones_load(). */
static struct strings known_zones;

/* The name goes into a path and into a unit file. */
static int refine_zone(char **zone, struct error *err)
{
	size_t length = strspn(*zone, UPPER_CASE "abcdefghijklmnopqrstuvwxyz0123456789/_+-");

	if (strspn(*zone, UPPER_CASE) > 0 && !(*zone)[length] && length <= NAME_MAX_LENGTH &&
	    !strstr(*zone, "//"))
		return 0;
	error_set(err, FAULT_INPUT, "'%.60s' is not the name of a time zone", *zone);
	return error_hint(err, HINT);
}

/* In the database, a line "Z NAME ..." begins a zone, and "L ZONE NAME" gives it another name. */
void time_zones_load(void)
{
	scoped(error) ignored = { 0 };
	scoped(buffer) text = { 0 };

	if (known_zones.count > 0)
		return;
	strings_add(&known_zones, "UTC");
	if (file_read(DATABASE, DATABASE_MAX, &text, &ignored) < 0)
		return;
	for (char *rest = text.data; rest;) {
		const char *line = strsep(&rest, "\n");
		size_t name_at = text_after(line, "Z ") ? 1 : text_after(line, "L ") ? 2 : 0;
		scoped(strings) words = { 0 };

		if (name_at)
			strings_split(&words, line, " ");
		if (words.count > name_at)
			strings_add(&known_zones, words.items[name_at]);
	}
}

int time_zone_check(const char *zone, struct error *err)
{
	time_zones_load();
	if (strings_contain(&known_zones, zone))
		return 0;

	const char *closest = text_closest(zone, (const char *const *)known_zones.items,
					   known_zones.count);

	error_set(err, FAULT_INPUT, "there is no time zone '%s' in " DATABASE, zone);
	return closest ? error_hint(err, "did you mean '%s'?", closest) : error_hint(err, HINT);
}

/*
 * A spec from a record has no line numbers. It must stay readable even if a newer database has
 * dropped its zone, so only a zone in a file is looked up.
 */
static void read_zone(const struct type *type, const struct field_context *context,
		      const struct yaml_node *node, void *slot)
{
	char *const *zone = slot;
	scoped(error) err = { 0 };

	form_text.read(type, context, node, slot);
	if (*zone && node->at.line > 0 && time_zone_check(*zone, &err) < 0)
		field_failed(context, node, &err);
}

static json_t *zone_to_json(const struct type *type, const void *slot)
{
	return form_text.to_json(type, slot);
}

static json_t *zone_schema(const struct type *type)
{
	return form_text.schema(type);
}

static void release_zone(const struct type *type, void *slot)
{
	form_text.release(type, slot);
}

static const struct form form_zone = { read_zone, zone_to_json, zone_schema, release_zone };

const struct type type_time_zone = { &form_zone, .refine = refine_zone,
				     .pattern = "^[A-Z][A-Za-z0-9/_+-]*$" };

/* The C library can convert times only in the zone that TZ names. NULL is the machine's. */
static void use_zone(const char *zone)
{
	if (zone)
		setenv("TZ", zone, true);
	else
		unsetenv("TZ");
	tzset();
}

static int64_t offset_at(time_t moment)
{
	struct tm local = { 0 };

	localtime_r(&moment, &local);
	return local.tm_gmtoff;
}

/* The offset is another at `after` than at `before`. */
static struct clock_change bisect(int64_t before, int64_t after)
{
	while (after - before > 1) {
		int64_t middle = before + (after - before) / 2;

		*(offset_at(middle) == offset_at(before) ? &before : &after) = middle;
	}
	return (struct clock_change){ after, offset_at(before), offset_at(after) };
}

void time_zone_changes(const char *zone, int64_t from, int64_t until, struct clock_changes *changes)
{
	owned(char) former = text_copy(getenv("TZ"));

	use_zone(zone);
	for (int64_t day = from; day < until; day += DAY_S)
		if (offset_at(day) != offset_at(day + DAY_S))
			*list_add(changes) = bisect(day, day + DAY_S);
	use_zone(former);
}

void clock_changes_release(struct clock_changes *changes)
{
	free(changes->items);
}
