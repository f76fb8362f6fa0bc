#include "scheduler/waiters.h"

#include "base/text.h"
#include "desired/requests.h"
#include "node/node.h"

/* Only WAIT_SYNCED goes through STAGE_FETCHING and STAGE_PUSHING. */
enum stage { STAGE_FETCHING, STAGE_SETTLING, STAGE_PUSHING, STAGE_DONE };

struct waiter {
	struct wait wait;
	wait_handler *done;
	void *context;
	enum stage stage;
	struct fetch_ticket fetch;
	uint64_t push; /* the ticket for the push that it waits for */
	json_t *operations;
};

struct waiters {
	struct loop *loop;
	const struct ledger *ledger;
	struct node *node;
	struct tracker *tracker;
	struct scheduler *scheduler;
	struct pusher *pusher;
	struct waiter *items;
	size_t count;
};

void wait_release(struct wait *wait)
{
	strings_release(&wait->stacks);
	free(wait->request);
}

bool wait_covers(const struct wait *wait, const struct tracker *tracker, const char *stack)
{
	return !wait->request ||
	       text_equal(requests_id(tracker_requests(tracker), stack), wait->request);
}

static bool is_for_all(const struct wait *wait)
{
	return wait->stacks.count == 0 && !wait->request;
}

/* How many times to call a function of the scheduler that takes a stack, or NULL for all. */
static size_t count_targets(const struct wait *wait)
{
	return is_for_all(wait) ? 1 : wait->stacks.count;
}

static const char *target(const struct wait *wait, size_t index)
{
	return is_for_all(wait) ? NULL : wait->stacks.items[index];
}

void waiters_add(struct waiters *waiters, const struct wait *wait, wait_handler *done,
		 void *context)
{
	struct waiter *waiter = list_add(waiters);

	*waiter = (struct waiter){
		.wait = { wait->goal, { 0 }, text_copy(wait->request), wait->fetch, wait->retry },
		.done = done,
		.context = context,
		.stage = wait->goal == WAIT_SYNCED ? STAGE_FETCHING : STAGE_SETTLING,
		.fetch = wait->fetch ? tracker_fetch(waiters->tracker) : (struct fetch_ticket){ 0 },
		.operations = json_array(),
	};
	strings_extend(&waiter->wait.stacks, &wait->stacks);
	for (size_t i = 0; wait->goal == WAIT_SYNCED && i < count_targets(wait); i++)
		scheduler_observe_again(waiters->scheduler, target(wait, i));
	loop_wake(waiters->loop);
}

static void finish(struct waiter *waiter, const struct error *failure)
{
	waiter->done(&waiter->wait, waiter->operations, failure, waiter->context);
	wait_release(&waiter->wait);
	json_decref(waiter->operations);
}

/* What keeps the goal from ever being reached, or NULL. */
static const struct error *find_obstacle(const struct waiters *waiters, enum wait_goal goal)
{
	const struct error *unrecorded = loop_trouble(waiters->loop, TROUBLE_RECORD);

	if (unrecorded || goal == WAIT_RECORDED)
		return unrecorded;
	return loop_trouble(waiters->loop, TROUBLE_RUNTIME);
}

static bool has_fetched(const struct waiters *waiters, const struct waiter *waiter)
{
	const char *stack = target(&waiter->wait, 0);
	/* Until the first fetch has ended, nothing is known of a stack that has no record. */
	bool is_known = tracker_first_fetch_has_ended(waiters->tracker) ||
			(stack && ledger_record(waiters->ledger, stack));

	return is_known && tracker_has_fetched(waiters->tracker, waiter->fetch) &&
	       tracker_is_current(waiters->tracker);
}

/* The stack waits for room. Other stacks may keep that for hours, so `up` does not wait too. */
static bool is_in_line(const struct waiters *waiters, const char *stack)
{
	const struct record *record = ledger_record(waiters->ledger, stack);

	return record && record->state == RECORD_WAITING &&
	       scheduler_deferred(waiters->scheduler, stack);
}

static bool has_settled(const struct waiters *waiters, const struct wait *wait)
{
	if (wait->goal == WAIT_RECORDED || find_obstacle(waiters, wait->goal))
		return true;
	if (wait->goal == WAIT_SYNCED && !node_front_is_settled(waiters->node))
		return false;
	for (size_t i = 0; i < count_targets(wait); i++) {
		const char *stack = target(wait, i);

		if (stack && wait->goal == WAIT_STARTED && is_in_line(waiters, stack))
			continue;
		if ((!stack || wait_covers(wait, waiters->tracker, stack)) &&
		    !scheduler_is_settled(waiters->scheduler, stack))
			return false;
	}
	return true;
}

/* Moves on by at most one stage, so that each stage is judged by a pass that began after it. */
static enum stage next_stage(const struct waiters *waiters, struct waiter *waiter)
{
	const struct wait *wait = &waiter->wait;

	switch (waiter->stage) {
	case STAGE_FETCHING:
		if (!has_fetched(waiters, waiter))
			return STAGE_FETCHING;
		for (size_t i = 0; i < count_targets(wait); i++)
			scheduler_hurry(waiters->scheduler, target(wait, i), wait->retry);
		node_hurry_front(waiters->node);
		return STAGE_SETTLING;
	case STAGE_SETTLING:
		if (!has_settled(waiters, wait))
			return STAGE_SETTLING;
		if (wait->goal != WAIT_SYNCED)
			break;
		waiter->push = pusher_request(waiters->pusher);
		return STAGE_PUSHING;
	case STAGE_PUSHING:
		if (!pusher_has_served(waiters->pusher, waiter->push))
			return STAGE_PUSHING;
		/* New work may have begun during the push. */
		if (!has_settled(waiters, wait))
			return STAGE_SETTLING;
		break;
	case STAGE_DONE:
		break;
	}
	return STAGE_DONE;
}

static void note_ended_operations(const struct waiters *waiters, struct waiter *waiter)
{
	list_each (ended, scheduler_ended(waiters->scheduler))
		if (is_for_all(&waiter->wait) || strings_contain(&waiter->wait.stacks, ended->key))
			json_array_append(waiter->operations, ended->value);
}

void waiters_pass(struct waiters *waiters)
{
	size_t kept = 0;

	list_each (waiter, waiters) {
		enum wait_goal goal = waiter->wait.goal;

		note_ended_operations(waiters, waiter);
		waiter->stage = next_stage(waiters, waiter);
		if (waiter->stage == STAGE_DONE)
			finish(waiter, goal == WAIT_SYNCED ? NULL : find_obstacle(waiters, goal));
		else
			waiters->items[kept++] = *waiter;
	}
	waiters->count = kept;
}

struct waiters *waiters_new(struct loop *loop, const struct ledger *ledger, struct node *node,
			    struct tracker *tracker, struct scheduler *scheduler,
			    struct pusher *pusher)
{
	struct waiters *waiters = xalloc(sizeof(*waiters));

	*waiters = (struct waiters){ loop, ledger, node, tracker, scheduler, pusher };
	return waiters;
}

void waiters_free(struct waiters *waiters)
{
	list_each (waiter, waiters)
		finish(waiter, &(struct error){ .text = "the reconciler is stopping" });
	free(waiters->items);
	free(waiters);
}
