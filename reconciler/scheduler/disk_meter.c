#include "scheduler/disk_meter.h"

#include "base/clock.h"
#include "base/text.h"
#include "loop/alarm.h"
#include "worker/worker.h"

enum { PATIENCE_MS = 500, FRESH_MS = 2000, TIMEOUT_MS = 30 * 60 * 1000 };
/* However often it is asked, the meter rests this many times as long as its last walk took. */
enum { REST_FACTOR = 20 };

struct replies {
	struct reply *items;
	size_t count;
};

struct disk_meter {
	struct loop *loop;
	const char *data_dir;
	const struct node *node;
	const struct map *records;
	json_t *figures; /* incarnation -> bytes; or NULL */
	struct strings
		measured;      /* the incarnations of the last walk, whether it succeeded or not */
	struct worker *worker; /* or NULL */
	int64_t began_ms, took_ms;
	struct replies waiting;
	struct alarm patience;
};

int64_t disk_meter_used(const struct disk_meter *meter, const struct record *record)
{
	const json_t *figure = json_object_get(meter->figures, record->incarnation);
	int64_t counted = node_disk_used(meter->node, record);

	return counted < 0 && figure ? json_integer_value(figure) : counted;
}

static void answer_all(void *context)
{
	struct disk_meter *meter = context;
	struct replies waiting = meter->waiting;

	meter->waiting = (struct replies){ 0 };
	alarm_clear(&meter->patience);
	list_each (reply, &waiting)
		reply_result(reply, json_object());
	free(waiting.items);
}

static void on_done(const struct worker_reply *reply, void *context)
{
	struct disk_meter *meter = context;

	meter->worker = NULL;
	meter->took_ms = clock_monotonic_ms() - meter->began_ms;
	json_decref(meter->figures);
	meter->figures = json_deep_copy(reply->result);
	answer_all(meter);
}

static void list_plain_directories(const struct disk_meter *meter, struct strings *incarnations)
{
	list_each (entry, meter->records) {
		const struct record *record = entry->value;

		if (record_is_live(record) && record->was_ready &&
		    !record->release->spec->capacity.disk_bytes &&
		    text_equal(node_storage_name(meter->node, record), STORAGE_NAME_FILES))
			strings_add(incarnations, record->incarnation);
	}
}

static void start_if_due(struct disk_meter *meter)
{
	int64_t rest_ms = MAX(FRESH_MS, REST_FACTOR * meter->took_ms);
	scoped(strings) incarnations = { 0 };

	list_plain_directories(meter, &incarnations);

	bool has_new_stack = !strings_equal(&incarnations, &meter->measured);
	bool is_due = clock_left_ms(meter->began_ms + meter->took_ms + rest_ms) == 0 ||
		      (has_new_stack && meter->took_ms < PATIENCE_MS);

	if (incarnations.count == 0 || !is_due)
		return;

	owned(json) arguments = json_pack("{ss so}", "data_dir", meter->data_dir, "incarnations",
					  json_from_strings(&incarnations));
	const struct worker_request request = { .kind = "disk-use",
						.arguments = arguments,
						.timeout_ms = TIMEOUT_MS,
						.done = on_done,
						.context = meter };

	strings_release(&meter->measured);
	strings_extend(&meter->measured, &incarnations);
	meter->began_ms = clock_monotonic_ms();
	meter->worker = worker_start(loop_events(meter->loop), WORKER_NODE, &request);
	alarm_set(&meter->patience, PATIENCE_MS);
}

void disk_meter_refresh(struct disk_meter *meter, struct reply reply)
{
	if (!meter->worker)
		start_if_due(meter);
	if (meter->worker && clock_left_ms(meter->began_ms + PATIENCE_MS) > 0)
		*list_add(&meter->waiting) = reply;
	else
		reply_result(&reply, json_object());
}

struct disk_meter *disk_meter_new(struct loop *loop, const char *data_dir, const struct node *node,
				  const struct map *records)
{
	struct disk_meter *meter = xalloc(sizeof(*meter));

	*meter = (struct disk_meter){ loop, data_dir, node, records };
	alarm_init(&meter->patience, loop_events(loop), answer_all, meter);
	return meter;
}

void disk_meter_free(struct disk_meter *meter)
{
	worker_free(meter->worker);
	list_each (reply, &meter->waiting)
		reply_stopping(reply);
	free(meter->waiting.items);
	alarm_release(&meter->patience);
	strings_release(&meter->measured);
	json_decref(meter->figures);
	free(meter);
}
