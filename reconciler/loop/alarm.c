#include "loop/alarm.h"

#include "base/memory.h"

/* sd-event would otherwise let a timer be a quarter of a second late. */
enum { ACCURACY_US = 1 };

static int on_time(sd_event_source *source UNUSED, uint64_t now UNUSED, void *context)
{
	const struct alarm *alarm = context;

	alarm->ring(alarm->context);
	return 0;
}

void alarm_init(struct alarm *alarm, sd_event *loop, void (*ring)(void *context), void *context)
{
	*alarm = (struct alarm){ .ring = ring, .context = context };
	if (sd_event_add_time(loop, &alarm->source, CLOCK_MONOTONIC, UINT64_MAX, ACCURACY_US,
			      on_time, alarm) < 0)
		out_of_memory();
	alarm_clear(alarm);
}

void alarm_set(struct alarm *alarm, int64_t delay_ms)
{
	sd_event_source_set_time_relative(alarm->source, (uint64_t)MAX(delay_ms, 0) * 1000);
	sd_event_source_set_enabled(alarm->source, SD_EVENT_ONESHOT);
}

void alarm_clear(struct alarm *alarm)
{
	sd_event_source_set_enabled(alarm->source, SD_EVENT_OFF);
}

void alarm_release(struct alarm *alarm)
{
	alarm->source = sd_event_source_disable_unref(alarm->source);
}
