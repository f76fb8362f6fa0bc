#include "daemon/queue.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "daemon/allot.h"
#include "daemon/ask.h"
#include "daemon/reserve.h"
#include "daemon/sync.h"
#include "spec/build.h"
#include "storage/builds.h"

enum {
	/* Lasting stacks and temporary ones each have this many executors to themselves. */
	OPERATIONS_MAX = 16,
	KEPT_FOR_STOPS = 8,
	BUSY_PER_PROCESSOR = 2,
	GRACE_MS = 3000,
	AGAIN_MS = 1000,
	/* Alarms ignore the date, so a long wait is cut up in case somebody sets it. */
	WAIT_MAX_S = 10,
};

struct submissions {
	struct submission {
		struct action *action;
		struct reply reply;
	} * items;
	size_t count;
};

struct queue {
	struct daemon *daemon;
	struct alarm later;
	size_t busy_max;
	struct map operations; /* stack name -> struct operation */
	struct submissions requests;
	struct strings hurried, retried;
	struct plan waiting; /* what the last pass planned and could not start */
	bool impatient;	     /* some of that can start before any operation ends */
	bool reserve_spent;  /* on recording a removal; it is set aside again when all is quiet */
};

const struct operation *queue_operation(const struct queue *queue, const char *stack)
{
	return map_get(&queue->operations, stack);
}

static bool is_observed(const struct queue *queue, const char *stack)
{
	const struct observed *observed = daemon_situation(queue->daemon).observed;

	return observed && observed_is_current(observed, stack);
}

const struct action *queue_deferred(const struct queue *queue, const char *stack)
{
	return map_get(&queue->waiting.deferred, stack);
}

/* A stack's parent, or its own name if it has none. */
static const char *family_of(const struct queue *queue, const char *stack)
{
	struct situation situation = daemon_situation(queue->daemon);
	const struct record *record = map_get(situation.records, stack);
	const struct release *release = record ? record->release :
						 situation_wanted(&situation, stack);

	return release && release->spec->parent ? release->spec->parent : stack;
}

/* What a deferred step waits for is its parent, a sibling, a child or its predecessor. */
static bool concerns(const struct queue *queue, const char *stack, const char *other)
{
	if (!stack || text_equal(stack, other))
		return true;

	const struct action *deferred = queue_deferred(queue, stack);

	return deferred && (text_equal(deferred->predecessor, other) ||
			    text_equal(family_of(queue, stack), family_of(queue, other)));
}

bool queue_is_settled(const struct queue *queue, const char *stack)
{
	list_each (entry, &queue->operations)
		if (concerns(queue, stack, entry->key))
			return false;
	list_each (entry, &queue->waiting.actions)
		if (concerns(queue, stack, entry->key))
			return false;
	list_each (entry, &queue->daemon->ledger->records)
		if (concerns(queue, stack, entry->key) && !is_observed(queue, entry->key))
			return false;
	return true;
}

void queue_submit(struct queue *queue, struct action *action, struct reply reply)
{
	*list_add(&queue->requests) = (struct submission){ action, reply };
	daemon_wake(queue->daemon);
}

void queue_hurry(struct queue *queue, const char *stack, bool retry)
{
	struct strings *names = retry ? &queue->retried : &queue->hurried;

	list_each (entry, &queue->daemon->ledger->records) {
		const struct record *record = entry->value;
		bool stuck = record->phase != PHASE_READY || record->retry_at ||
			     record->refusal.digest || record->snapshots.retry_at;

		if (stuck && concerns(queue, stack, entry->key) &&
		    !queue_operation(queue, entry->key) && !strings_contain(names, entry->key))
			strings_add(names, entry->key);
	}
	daemon_wake(queue->daemon);
}

static bool is_lasting(const struct release *release)
{
	return release && stack_is_lasting(release->spec);
}

/* A stack that is gaining a `ttl` counts as lasting for as long as it may be rolled back. */
static bool is_for_lasting_stack(const struct queue *queue, const struct action *action)
{
	const struct record *record = map_get(&queue->daemon->ledger->records, action->stack);

	return record ? is_lasting(record->release) || is_lasting(record->fallback) :
			is_lasting(action->release);
}

/* Counts the operations that began after a moment, on stacks of the same kind as the action's. */
static size_t count_rivals(const struct queue *queue, const struct action *action, int64_t since_ms)
{
	bool lasting = is_for_lasting_stack(queue, action);
	size_t count = 0;

	list_each (entry, &queue->operations) {
		const struct operation *operation = entry->value;

		count += !operation->over && operation->began_ms > since_ms &&
			 is_for_lasting_stack(queue, operation->action) == lasting;
	}
	return count;
}

/*
 * systemd tells every executor of every change to any unit, so more of them at once than the
 * processors can serve only makes more work. One that takes long is mostly waiting.
 */
static bool is_crowded_out(const struct queue *queue, const struct action *action)
{
	return !action->on_paper && !action_is_urgent(action->kind) &&
	       count_rivals(queue, action, clock_monotonic_ms() - AGAIN_MS) >= queue->busy_max;
}

static bool can_start(const struct queue *queue, const struct action *action)
{
	size_t room = OPERATIONS_MAX + (action_is_urgent(action->kind) ? KEPT_FOR_STOPS : 0);

	return queue->daemon->host && !queue_operation(queue, action->stack) &&
	       (action->on_paper || count_rivals(queue, action, INT64_MIN) < room);
}

static bool builds_for(const struct queue *queue, const struct action *maker,
		       const struct action *waiter)
{
	/* A lasting stack waits for no temporary one, whose build may never end. */
	return maker->release && !maker->on_paper &&
	       (stack_is_lasting(maker->release->spec) ||
		!stack_is_lasting(waiter->release->spec)) &&
	       builds_are_coming(queue->daemon->data_dir, waiter->release, maker->release);
}

/*
 * The stack that is running a build which the action needs too, or a lasting one that is about
 * to; or NULL. The action waits here rather than in an executor, whose place others could use.
 */
static const char *builder_ahead(const struct queue *queue, const struct action *action)
{
	if (!action->release || action->on_paper || !stack_has_build(action->release->spec))
		return NULL;
	list_each (entry, &queue->operations)
		if (builds_for(queue, ((const struct operation *)entry->value)->action, action))
			return entry->key;
	if (stack_is_lasting(action->release->spec))
		return NULL;
	list_each (entry, &queue->waiting.actions) {
		const struct action *other = entry->value;

		if (builds_for(queue, other, action) && stack_is_lasting(other->release->spec))
			return entry->key;
	}
	return NULL;
}

const char *queue_awaited_builder(const struct queue *queue, const char *stack)
{
	const struct action *action = map_get(&queue->waiting.actions, stack);

	return action && !queue_operation(queue, stack) ? builder_ahead(queue, action) : NULL;
}

static void begin(struct queue *queue, struct action *action, struct reply reply)
{
	strings_remove(&queue->daemon->leftovers, action->stack);
	map_put(&queue->operations, action->stack, operation_begin(queue->daemon, action, reply));
}

static bool is_a_stop(const struct action *action)
{
	return action_is_urgent(action->kind) ||
	       (action->kind == ACTION_SERVICE && action->verb == VERB_STOP);
}

static bool brings_up(const struct action *action)
{
	return action->kind == ACTION_PROVISION || action->kind == ACTION_UPDATE ||
	       action->kind == ACTION_ROLLBACK || action->kind == ACTION_REPAIR ||
	       (action->kind == ACTION_SERVICE && action->verb != VERB_STOP);
}

/* The action would take the stack somewhere else than the operation under way does. */
static bool changes_course(const struct queue *queue, const struct action *action)
{
	const struct record *record = map_get(&queue->daemon->ledger->records, action->stack);

	if (action->kind == ACTION_ROLLBACK)
		return !record_is_rolling_back(record);
	return is_a_stop(action) ||
	       (action->release && !release_equal(action->release, record->release));
}

/* An urgent action waits for nothing. A fix or a stop waits only for what is about to end anyway.
 */
static void overtake(struct queue *queue, const struct action *action)
{
	struct operation *under_way = map_get(&queue->operations, action->stack);

	if (!under_way || under_way->over || action_ends_stack(under_way->action->kind))
		return;
	if (action_ends_stack(action->kind)) {
		operation_cancel(under_way, "the stack is being removed");
	} else if (action->kind == ACTION_RESTRICT) {
		if (under_way->action->kind != ACTION_RESTRICT)
			operation_cancel(under_way, "the stack has more than is allowed");
	} else if (brings_up(under_way->action) && changes_course(queue, action)) {
		if (clock_left_ms(under_way->began_ms + GRACE_MS) == 0)
			operation_cancel(under_way, is_a_stop(action) ?
							    "a service is being stopped" :
							    "a newer commit overtook it");
		else
			queue->impatient = true;
	}
}

/* Starts what it can of the plan, and leaves the rest in it. */
static void start_planned(struct queue *queue, struct plan *plan, struct error *err)
{
	struct map rest = { 0 };

	list_each (entry, &plan->actions) {
		struct action *action = entry->value;

		overtake(queue, action);

		bool has_room = can_start(queue, action);
		bool awaits = has_room &&
			      (is_crowded_out(queue, action) || builder_ahead(queue, action));

		queue->impatient = queue->impatient || awaits;
		if (has_room && !awaits && allot(&queue->daemon->ledger->records, action, err) == 0)
			begin(queue, action, (struct reply){ 0 });
		else
			map_put(&rest, entry->key, action);
	}
	map_release(&plan->actions);
	plan->actions = rest;
}

/* A wish holds until its action has started, or the plan has none. */
static void keep_pending_wishes(const struct queue *queue, struct strings *names)
{
	struct strings pending = { 0 };

	list_each (name, names)
		if (map_get(&queue->waiting.actions, *name) && !queue_operation(queue, *name))
			strings_add(&pending, *name);
	strings_release(names);
	*names = pending;
}

static bool is_ending(const struct queue *queue, const char *stack)
{
	const struct record *record = map_get(&queue->daemon->ledger->records, stack);

	return record && record->phase == PHASE_DESTROYING;
}

static int check_request(const struct queue *queue, const struct submission *request,
			 struct error *err)
{
	if (request->reply.is_abandoned && request->reply.is_abandoned(request->reply.context))
		return error_set(err, FAULT_PASSING, "the request was withdrawn");
	if (ask_check(queue->daemon, request->action, err) < 0)
		return -1;
	return allot(&queue->daemon->ledger->records, request->action, err);
}

/* Starts the stops that users ask for, or everything else that they do. */
static void start_requested(struct queue *queue, bool stops)
{
	struct submissions rest = { 0 };

	list_each (request, &queue->requests) {
		struct action *action = request->action;
		scoped(error) err = { 0 };

		if (is_a_stop(action) != stops) {
			*list_add(&rest) = *request;
		} else if (check_request(queue, request, &err) < 0) {
			reply_error(&request->reply, &err);
			action_free(action);
		} else if (can_start(queue, action) &&
			   (stops || (!is_ending(queue, action->stack) &&
				      is_observed(queue, action->stack)))) {
			begin(queue, action, request->reply);
		} else {
			overtake(queue, action);
			*list_add(&rest) = *request;
		}
	}
	free(queue->requests.items);
	queue->requests = rest;
}

/* Takes out the operations that are over, so that their stacks' next steps share their flush. */
static void collect_finished(struct queue *queue, struct map *finished)
{
	list_each (entry, &queue->operations) {
		const struct operation *operation = entry->value;

		/* Whoever asked for it will look at the stack next, and should see the result. */
		if (operation->over && (!operation->reply.send || !queue->daemon->watch ||
					is_observed(queue, entry->key)))
			map_put(finished, entry->key, entry->value);
	}
	list_each (entry, finished)
		map_remove(&queue->operations, entry->key);
}

/* A deletion may be what frees a full disk, so the reserve is spent on recording it. */
static int flush(struct queue *queue, struct error *err)
{
	struct daemon *daemon = queue->daemon;
	bool deletes = false;

	if (ledger_flush(daemon->ledger, err) == 0) {
		if (queue->reserve_spent && queue->operations.count == 0) {
			reserve_fill(daemon->data_dir);
			queue->reserve_spent = false;
		}
		return 0;
	}
	list_each (entry, &queue->operations)
		deletes = deletes || operation_is_new_removal(entry->value);
	if (!deletes)
		return -1;
	error_release(err);
	queue->reserve_spent = true;
	if (reserve_flush(daemon->data_dir, daemon->ledger, err) == 0)
		return 0;
	reserve_fill(daemon->data_dir);
	return -1;
}

/*
 * Executors load while their starts are flushed, and act only afterwards. If the flush fails, a
 * stack may still be stopped, which is recorded later. Nothing is deleted or started.
 */
static void flush_and_launch(struct queue *queue, struct error *err)
{
	scoped(error) unrecorded = { 0 };

	list_each (entry, &queue->operations) {
		struct operation *operation = entry->value;

		if (!operation->executor && !operation->over)
			operation_load(operation);
	}

	bool recorded = flush(queue, &unrecorded) == 0;

	list_each (entry, &queue->operations) {
		struct operation *operation = entry->value;

		if (recorded)
			operation_launch(operation);
		else
			operation_launch_unrecorded(operation, &unrecorded);
	}
	if (!recorded) {
		error_release(err);
		*err = unrecorded;
		unrecorded = (struct error){ 0 };
	}
}

void queue_pass(struct queue *queue)
{
	struct daemon *daemon = queue->daemon;
	struct situation situation = daemon_situation(daemon);
	struct map finished = { 0 };
	scoped(error) err = { 0 };

	collect_finished(queue, &finished);
	queue->impatient = false;
	start_requested(queue, true);
	situation.hurried = &queue->hurried;
	situation.retried = &queue->retried;
	plan_release(&queue->waiting);
	plan_make(&situation, &queue->waiting);
	start_planned(queue, &queue->waiting, &err);
	keep_pending_wishes(queue, &queue->hurried);
	keep_pending_wishes(queue, &queue->retried);
	start_requested(queue, false);

	flush_and_launch(queue, &err);
	if (finished.count > 0)
		failpoint("daemon.outcome-recorded");
	list_each (entry, &finished)
		syncs_tell(daemon->syncs, entry->value);
	map_release_with(&finished, operation_free);

	if (err.text || queue->impatient)
		alarm_set(&queue->later, AGAIN_MS);
	else if (queue->waiting.wake_at)
		alarm_set(&queue->later,
			  MIN(queue->waiting.wake_at - situation.now, WAIT_MAX_S) * 1000);
	daemon_trouble(daemon, TROUBLE_RECORD, err.text ? &err : NULL);
}

static void on_later(void *context)
{
	daemon_wake(context);
}

struct queue *queue_new(struct daemon *daemon)
{
	struct queue *queue = xalloc(sizeof(*queue));

	queue->daemon = daemon;
	queue->busy_max = BUSY_PER_PROCESSOR * (size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
	alarm_init(&queue->later, daemon->loop, on_later, daemon);
	return queue;
}

void queue_free(struct queue *queue)
{
	map_release_with(&queue->operations, operation_free);
	list_each (request, &queue->requests) {
		reply_stopping(&request->reply);
		action_free(request->action);
	}
	free(queue->requests.items);
	strings_release(&queue->hurried);
	strings_release(&queue->retried);
	plan_release(&queue->waiting);
	alarm_release(&queue->later);
	free(queue);
}
