/* Schedules. What comes out goes into a unit file, so it has only a calendar's characters. */
#include "fuzz.h"

#include "spec/fields/cron.h"

static void fuzz(const char *bytes UNUSED, size_t size UNUSED, const char *text)
{
	static const char allowed[] = "0123456789*,.:/- UTCMonTueWedThuFriSatSun";
	scoped(strings) calendars = { 0 };
	scoped(error) err = { 0 };

	if (cron_to_calendars(text, NULL, 0, &calendars, &err) < 0)
		return;
	assert(calendars.count > 0);
	list_each (calendar, &calendars)
		assert(strspn(*calendar, allowed) == strlen(*calendar));
}
