#include "scheduler/upkeep.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "loop/alarm.h"
#include "worker/worker.h"

enum { LOOK_MS = 1000, AT_LEAST_EVERY_MS = 10 * 60 * 1000, TIMEOUT_MS = 60 * 60 * 1000 };
/* The limit is renewed when the pool's free space has changed by this fraction of the headroom. */
enum { HEADROOM_STEPS = 8 };

struct upkeep {
	struct loop *loop;
	const char *data_dir;
	const struct ledger *ledger;
	const struct node *node;
	struct alarm look;
	struct worker *worker; /* or NULL */
	struct strings held;
	struct strings needed; /* the copies that had to stay, as of the last pass */
	bool copies_are_due;   /* there may be others */
	bool pool_is_due;
	int64_t free_bytes; /* of the pool, when the last worker started */
	int64_t began_ms;   /* the present period of AT_LEAST_EVERY_MS */
};

char *upkeep_hold_copy(struct upkeep *upkeep)
{
	char *id = random_hex(6);

	strings_add(&upkeep->held, id);
	return id;
}

void upkeep_release_copy(struct upkeep *upkeep, const char *id)
{
	if (id)
		strings_remove(&upkeep->held, id);
	upkeep->copies_are_due = true;
	loop_wake(upkeep->loop);
}

static void note_needed(struct upkeep *upkeep)
{
	struct strings needed = { 0 };

	strings_extend(&needed, &upkeep->held);
	list_each (entry, ledger_requests(upkeep->ledger)) {
		const struct stack_request *request = entry->value;

		if (request->fork.copy)
			strings_add(&needed, request->fork.copy);
	}
	list_each (entry, ledger_records(upkeep->ledger)) {
		const struct record *record = entry->value;

		if (record->fork_copy)
			strings_add(&needed, record->fork_copy);
	}
	upkeep->copies_are_due = upkeep->copies_are_due || !strings_equal(&needed, &upkeep->needed);
	strings_release(&upkeep->needed);
	upkeep->needed = needed;
}

static void list_unneeded(struct upkeep *upkeep, struct strings *ids)
{
	scoped(error) err = { 0 };

	if (upkeep->copies_are_due && node_list_copies(upkeep->node, ids, &err) < 0)
		log_error(&err);
	upkeep->copies_are_due = false;
	list_each (id, &upkeep->needed)
		strings_remove(ids, *id);
}

static void on_done(const struct worker_reply *reply, void *context)
{
	struct upkeep *upkeep = context;

	upkeep->worker = NULL;
	if (reply->failure)
		log_warning("cannot tidy the storage: %s", reply->failure->text);
	loop_wake(upkeep->loop);
}

void upkeep_pass(struct upkeep *upkeep)
{
	scoped(strings) unneeded = { 0 };
	struct pool_space space = { 0 };

	if (upkeep->worker || !node_is_connected(upkeep->node))
		return;
	/* After a crash, the records and the requests are those of the last flush. */
	if (!ledger_is_dirty(upkeep->ledger)) {
		note_needed(upkeep);
		list_unneeded(upkeep, &unneeded);
	}
	if (unneeded.count == 0 && !upkeep->pool_is_due)
		return;

	owned(json) arguments = json_pack("{ss so}", "data_dir", upkeep->data_dir, "copies",
					  json_from_strings(&unneeded));
	const struct worker_request request = { .kind = "upkeep",
						.arguments = arguments,
						.timeout_ms = TIMEOUT_MS,
						.done = on_done,
						.context = upkeep };

	node_measure_pool(upkeep->node, &space);
	upkeep->free_bytes = space.free;
	upkeep->pool_is_due = false;
	upkeep->worker = worker_start(loop_events(upkeep->loop), WORKER_NODE, &request);
}

static void on_look(void *context)
{
	struct upkeep *upkeep = context;
	bool is_time = clock_left_ms(upkeep->began_ms + AT_LEAST_EVERY_MS) == 0;
	struct pool_space space = { 0 };
	bool has_pool = node_measure_pool(upkeep->node, &space);

	if (has_pool &&
	    (is_time || llabs(space.free - upkeep->free_bytes) > space.headroom / HEADROOM_STEPS))
		upkeep->pool_is_due = true;
	if (is_time) {
		upkeep->copies_are_due = true;
		upkeep->began_ms = clock_monotonic_ms();
	}
	if (is_time || upkeep->pool_is_due)
		loop_wake(upkeep->loop);
	alarm_set(&upkeep->look,
		  has_pool || node_prefers_pool(upkeep->node) ? LOOK_MS : AT_LEAST_EVERY_MS);
}

struct upkeep *upkeep_new(struct loop *loop, const char *data_dir, const struct ledger *ledger,
			  const struct node *node)
{
	struct upkeep *upkeep = xalloc(sizeof(*upkeep));

	*upkeep = (struct upkeep){ loop,
				   data_dir,
				   ledger,
				   node,
				   .copies_are_due = true,
				   .began_ms = clock_monotonic_ms() };
	alarm_init(&upkeep->look, loop_events(loop), on_look, upkeep);
	alarm_set(&upkeep->look, 0);
	return upkeep;
}

void upkeep_free(struct upkeep *upkeep)
{
	worker_free(upkeep->worker);
	alarm_release(&upkeep->look);
	strings_release(&upkeep->held);
	strings_release(&upkeep->needed);
	free(upkeep);
}
