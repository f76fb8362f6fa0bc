/* A one-shot timer: the event loop calls `ring` once for each time that it is set. */
#pragma once

#include <stdint.h>
#include <systemd/sd-event.h>

struct alarm {
	sd_event_source *source;
	void (*ring)(void *context);
	void *context;
};

/* The alarm must stay where it is until it is released. */
void alarm_init(struct alarm *alarm, sd_event *loop, void (*ring)(void *context), void *context);
/* Replaces the time that it was set to. With 0 it rings when the loop next turns. */
void alarm_set(struct alarm *alarm, int64_t delay_ms);
void alarm_clear(struct alarm *alarm);
void alarm_release(struct alarm *alarm);
