#include "status/usage_history.h"

#include <assert.h>
#include <string.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "loop/alarm.h"
#include "scheduler/disk_meter.h"

enum {
	INTERVAL_MS = 15 * 1000,
	SAMPLES_MAX = 120,
	/* After sampling this many stacks, it leaves the loop alone for the pause. */
	BATCH_MAX = 20,
	PAUSE_MS = 100,
	/* Over a shorter time, the processor time would give a rate that is mostly rounding. */
	RATE_MIN_MS = 500,
};

/* Each amount is negative if it is unknown. */
struct sample {
	int64_t moment, monotonic_ms;
	double cpu_s; /* since the stack's slice was made */
	int64_t memory_bytes, tasks, disk_bytes;
};

struct series {
	struct sample items[SAMPLES_MAX]; /* oldest first */
	size_t count;
	bool is_live; /* only for forget_ended() */
};

struct usage_history {
	const struct status_sources *sources;
	int64_t interval_ms;
	struct map series; /* incarnation -> struct series */
	struct alarm alarm;
};

static double used(const json_t *usage, const char *resource)
{
	const json_t *amount = json_object_get(json_object_get(usage, resource), "used");

	return json_is_number(amount) ? json_number_value(amount) : -1;
}

static struct sample take_sample(const struct status_sources *sources, const struct record *record)
{
	owned(json) usage = node_usage(sources->node, record,
				       disk_meter_used(sources->disk_meter, record));

	return (struct sample){ .moment = clock_now(),
				.monotonic_ms = clock_monotonic_ms(),
				.cpu_s = used(usage, "cpu"),
				.memory_bytes = (int64_t)used(usage, "memory"),
				.tasks = (int64_t)used(usage, "tasks"),
				.disk_bytes = (int64_t)used(usage, "disk") };
}

static struct series *series_of(struct usage_history *history, const struct record *record)
{
	if (!map_get(&history->series, record->incarnation))
		map_put(&history->series, record->incarnation, xalloc(sizeof(struct series)));
	return map_get(&history->series, record->incarnation);
}

static int64_t time_to_next_ms(const struct usage_history *history, const struct series *series)
{
	if (series->count == 0)
		return 0;
	return clock_left_ms(series->items[series->count - 1].monotonic_ms + history->interval_ms);
}

/* Drops those that are too old by then, which leaves room since they are an interval apart. */
static void add_sample(const struct usage_history *history, struct series *series,
		       struct sample sample)
{
	int64_t oldest_ms = sample.monotonic_ms - SAMPLES_MAX * history->interval_ms;
	size_t old = 0;

	while (old < series->count && series->items[old].monotonic_ms <= oldest_ms)
		old++;
	series->count -= old;
	memmove(series->items, series->items + old, series->count * sizeof(sample));
	assert(series->count < SAMPLES_MAX);
	series->items[series->count++] = sample;
}

static void forget_ended(struct usage_history *history)
{
	list_each (entry, ledger_records(history->sources->ledger)) {
		const struct record *record = entry->value;
		struct series *series = record_is_live(record) ?
						map_get(&history->series, record->incarnation) :
						NULL;

		if (series)
			series->is_live = true;
	}
	for (size_t i = history->series.count; i-- > 0;) {
		const struct entry *entry = &history->series.items[i];
		struct series *series = entry->value;

		if (series->is_live)
			series->is_live = false;
		else
			free(map_remove(&history->series, entry->key));
	}
}

static void sample_due_stacks(void *context)
{
	struct usage_history *history = context;
	int64_t wait_ms = history->interval_ms;
	size_t taken = 0;

	forget_ended(history);
	list_each (entry, ledger_records(history->sources->ledger)) {
		const struct record *record = entry->value;

		if (!record_is_live(record))
			continue;

		struct series *series = series_of(history, record);

		if (time_to_next_ms(history, series) == 0 && taken++ < BATCH_MAX)
			add_sample(history, series, take_sample(history->sources, record));
		wait_ms = MIN(wait_ms, time_to_next_ms(history, series));
	}
	alarm_set(&history->alarm, MAX(wait_ms, PAUSE_MS));
}

/* The cores in use since the newest of the first `count` samples that is long enough ago. */
static json_t *cpu_rate(const struct series *series, size_t count, const struct sample *sample)
{
	while (count-- > 0) {
		const struct sample *before = &series->items[count];
		int64_t span_ms = sample->monotonic_ms - before->monotonic_ms;

		if (span_ms < RATE_MIN_MS)
			continue;
		/* A slice that has been made again counts from zero. */
		if (before->cpu_s < 0 || sample->cpu_s < before->cpu_s)
			break;

		int64_t used_us = (int64_t)((sample->cpu_s - before->cpu_s) * 1e6);
		int64_t milli = used_us / span_ms;

		return json_real((double)milli / 1000);
	}
	return json_null();
}

static json_t *amount(int64_t number)
{
	return number < 0 ? json_null() : json_integer(number);
}

static json_t *report_sample(const struct series *series, size_t earlier,
			     const struct sample *sample)
{
	return json_pack("{so so so so so}", "time", json_moment(sample->moment), "cpu",
			 cpu_rate(series, earlier, sample), "memory", amount(sample->memory_bytes),
			 "tasks", amount(sample->tasks), "disk", amount(sample->disk_bytes));
}

static void add_samples(struct usage_history *history, const struct record *record, json_t *samples)
{
	struct series *series = series_of(history, record);
	bool is_kept = time_to_next_ms(history, series) == 0;
	struct sample now = take_sample(history->sources, record);

	if (is_kept)
		add_sample(history, series, now);
	for (size_t i = 0; i < series->count; i++)
		json_array_append_new(samples, report_sample(series, i, &series->items[i]));
	if (!is_kept)
		json_array_append_new(samples, report_sample(series, series->count, &now));
}

json_t *usage_history_report(struct usage_history *history, const struct record *record)
{
	json_t *samples = json_array();

	forget_ended(history);
	if (record && record_is_live(record))
		add_samples(history, record, samples);
	return json_pack("{sI so}", "interval", (json_int_t)(history->interval_ms / 1000),
			 "samples", samples);
}

struct usage_history *usage_history_new(struct loop *loop, const struct status_sources *sources)
{
	struct usage_history *history = xalloc(sizeof(*history));
	owned(char) console = config_console_url(sources->setup->config);

	*history = (struct usage_history){ sources,
					   failpoint_number("usage.interval-ms", INTERVAL_MS) };
	alarm_init(&history->alarm, loop_events(loop), sample_due_stacks, history);
	if (console)
		alarm_set(&history->alarm, 0);
	return history;
}

void usage_history_free(struct usage_history *history)
{
	alarm_release(&history->alarm);
	map_release_with(&history->series, free);
	free(history);
}
