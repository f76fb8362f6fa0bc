#include "node/image_collector.h"

#include "base/log.h"
#include "node/image/store.h"
#include "worker/subprocess.h"

enum { DELETE_TIMEOUT_MS = 30 * 60 * 1000 };

struct image_collector {
	struct loop *loop;
	const char *data_dir;
	const struct map *records;
	struct subprocess *deletion;
	struct strings in_use; /* digests, as of the last pass */
	bool due;	       /* the store has not been looked at since they changed */
};

static void on_deleted(const struct subprocess_end *end, void *context)
{
	struct image_collector *collector = context;

	collector->deletion = NULL;
	if (!end->ok)
		log_warning("cannot delete unused images: rm %s", end->how);
	loop_wake(collector->loop);
}

static void note_use(struct image_collector *collector)
{
	struct strings in_use = { 0 };

	list_each (entry, collector->records) {
		const struct record *record = entry->value;

		list_each (pin, &record->images)
			if (record_is_live(record))
				strings_add_once(&in_use, pin->value);
	}
	collector->due = collector->due || !strings_equal(&in_use, &collector->in_use);
	strings_release(&collector->in_use);
	collector->in_use = in_use;
}

void image_collector_pass(struct image_collector *collector)
{
	const struct subprocess_options options = { .timeout_ms = DELETE_TIMEOUT_MS,
						    .ended = on_deleted,
						    .context = collector };
	scoped(strings) discarded = { 0 };
	scoped(process) command = { 0 };
	scoped(error) err = { 0 };

	note_use(collector);
	if (!collector->due || collector->deletion)
		return;
	collector->due = false;
	if (store_discard(collector->data_dir, &collector->in_use, &discarded, &err) < 0)
		log_error(&err);
	if (discarded.count == 0)
		return;
	strings_add_many(&command.argv, "rm", "-rf", "--one-file-system", "--");
	strings_extend(&command.argv, &discarded);
	if (subprocess_start(loop_events(collector->loop), &command, &options, &collector->deletion,
			     &err) < 0)
		log_error(&err);
}

struct image_collector *image_collector_new(struct loop *loop, const char *data_dir,
					    const struct map *records)
{
	struct image_collector *collector = xalloc(sizeof(*collector));

	*collector = (struct image_collector){ loop, data_dir, records, .due = true };
	return collector;
}

void image_collector_free(struct image_collector *collector)
{
	subprocess_free(collector->deletion);
	strings_release(&collector->in_use);
	free(collector);
}
