#include "scheduler/sync.h"

#include "base/text.h"
#include "desired/reviews.h"
#include "ledger/pusher.h"
#include "scheduler/disk_monitor.h"
#include "scheduler/scheduler.h"
#include "status/status.h"

struct sync {
	char *stack;
	bool retry;
	struct reply reply;
	enum { SYNC_FETCHING, SYNC_SETTLING, SYNC_PUSHING } stage;
	uint64_t ticket;
	json_t *operations;
};

struct syncs {
	struct daemon *daemon;
	struct sync *items;
	size_t count;
};

static void sync_release(struct sync *sync)
{
	free(sync->stack);
	json_decref(sync->operations);
}

void syncs_add(struct syncs *syncs, const struct sync_request *request, struct reply reply)
{
	struct daemon *daemon = syncs->daemon;

	*list_add(syncs) = (struct sync){
		.stack = text_copy(request->stack),
		.retry = request->retry,
		.reply = reply,
		.ticket = !request->fetch ? 0 : tracker_fetch(daemon->tracker),
		.operations = json_array(),
	};
	disk_monitor_look(daemon->disk_monitor);
	node_refresh(daemon->node, request->stack);
	loop_wake(daemon->loop);
}

void syncs_tell(struct syncs *syncs, const struct operation *ended)
{
	list_each (sync, syncs)
		if (!sync->stack || text_equal(sync->stack, ended->action->stack))
			json_array_append_new(sync->operations, operation_to_json(ended));
}

static bool has_acted_on_its_stack(const struct sync *sync)
{
	return sync->stack && json_array_size(sync->operations) > 0;
}

static void answer(const struct daemon *daemon, const struct sync *sync)
{
	scoped(error) err = { 0 };

	/* A stack that has just been removed, or whose spec may be the broken one, is no typo. */
	if (sync->stack && !has_acted_on_its_stack(sync) && !report_has_errors(daemon) &&
	    report_check_name(daemon, sync->stack, &err) < 0) {
		reply_error(&sync->reply, &err);
		return;
	}

	json_t *status = report_status(daemon, sync->stack);

	json_object_set(status, "operations", sync->operations);
	reply_result(&sync->reply, status);
}

/* Without a runtime or a trail nothing will settle, and the status says why. */
static bool is_stuck(const struct daemon *daemon)
{
	return loop_trouble(daemon->loop, TROUBLE_RUNTIME) ||
	       loop_trouble(daemon->loop, TROUBLE_RECORD);
}

/* Until the first fetch has ended, nothing is known of a stack that has no record. */
static bool has_fetched(const struct daemon *daemon, const struct sync *sync)
{
	return tracker_has_fetched(daemon->tracker, sync->ticket) &&
	       (tracker_first_fetch_has_ended(daemon->tracker) ||
		(sync->stack && ledger_record(daemon->ledger, sync->stack)));
}

/* One stage for each pass, so that each is judged by a pass that began after it. True when done. */
static bool advance(struct daemon *daemon, struct sync *sync)
{
	if (sync->stage == SYNC_FETCHING && has_fetched(daemon, sync) &&
	    tracker_is_current(daemon->tracker)) {
		scheduler_hurry(daemon->scheduler, sync->stack, sync->retry);
		sync->stage = SYNC_SETTLING;
	} else if (sync->stage == SYNC_SETTLING &&
		   (scheduler_is_settled(daemon->scheduler, sync->stack) || is_stuck(daemon))) {
		sync->ticket = publisher_request(daemon->publisher);
		sync->stage = SYNC_PUSHING;
	} else if (sync->stage == SYNC_PUSHING &&
		   publisher_has_served(daemon->publisher, sync->ticket)) {
		if (scheduler_is_settled(daemon->scheduler, sync->stack) || is_stuck(daemon))
			return true;
		sync->stage = SYNC_SETTLING;
	}
	return false;
}

void syncs_pass(struct syncs *syncs)
{
	size_t kept = 0;

	list_each (sync, syncs) {
		if (advance(syncs->daemon, sync)) {
			answer(syncs->daemon, sync);
			sync_release(sync);
		} else {
			syncs->items[kept++] = *sync;
		}
	}
	syncs->count = kept;
}

struct syncs *syncs_new(struct daemon *daemon)
{
	struct syncs *syncs = xalloc(sizeof(*syncs));

	syncs->daemon = daemon;
	return syncs;
}

void syncs_free(struct syncs *syncs)
{
	list_each (sync, syncs) {
		reply_stopping(&sync->reply);
		sync_release(sync);
	}
	free(syncs->items);
	free(syncs);
}
