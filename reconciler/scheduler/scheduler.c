#include "scheduler/scheduler.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "ledger/reserve.h"
#include "loop/alarm.h"
#include "scheduler/allot.h"
#include "scheduler/preconditions.h"
#include "scheduler/sweeper.h"
#include "spec/stack/build.h"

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

struct scheduler {
	struct operation_parts parts;
	const struct tracker *tracker;
	const struct map *records; /* the ledger's */
	struct sweeper *sweeper;
	struct alarm later;
	size_t busy_max;
	struct map operations; /* stack name -> struct operation */
	struct map ended;      /* see scheduler_ended() */
	struct submissions requests;
	struct strings hurried, retried;
	struct plan waiting; /* what the last pass planned and could not start */
	bool impatient;	     /* some of that can start before any operation ends */
	bool reserve_spent;  /* on recording a removal; it is set aside again when all is quiet */
};

struct situation scheduler_situation(const struct scheduler *scheduler)
{
	const struct config *config = scheduler->parts.setup->config;

	return (struct situation){
		.desired = tracker_desired(scheduler->tracker),
		.last_fetched = tracker_last_fetched(scheduler->tracker),
		.awaits_git = tracker_awaits_first_fetch(scheduler->tracker),
		.records = scheduler->records,
		.observed = node_observed(scheduler->parts.node),
		.leftovers = sweeper_leftovers(scheduler->sweeper),
		.storage_faults = disk_monitor_faults(scheduler->parts.disks),
		.limits = &config->limits,
		.host_children = &config->children,
		.keep_removed_s = config->keep_removed_s,
		.now = clock_now(),
	};
}

void scheduler_observe_again(struct scheduler *scheduler, const char *stack)
{
	disk_monitor_look(scheduler->parts.disks);
	node_refresh(scheduler->parts.node, stack);
}

int scheduler_sweep(struct scheduler *scheduler, struct error *err)
{
	return sweeper_look(scheduler->sweeper, err);
}

int scheduler_find_leftovers(const struct scheduler *scheduler, struct strings *names,
			     struct error *err)
{
	return sweeper_find_leftovers(scheduler->sweeper, names, err);
}

const struct strings *scheduler_unrecorded_data(const struct scheduler *scheduler)
{
	return sweeper_unrecorded_data(scheduler->sweeper);
}

const struct map *scheduler_ended(const struct scheduler *scheduler)
{
	return &scheduler->ended;
}

const struct operation *scheduler_operation(const struct scheduler *scheduler, const char *stack)
{
	return map_get(&scheduler->operations, stack);
}

static bool is_observed(const struct scheduler *scheduler, const char *stack)
{
	const struct observed *observed = node_observed(scheduler->parts.node);

	return observed && observed_is_current(observed, stack);
}

const struct action *scheduler_deferred(const struct scheduler *scheduler, const char *stack)
{
	return map_get(&scheduler->waiting.deferred, stack);
}

/* A stack's parent, or its own name if it has none. */
static const char *family_of(const struct scheduler *scheduler, const char *stack)
{
	struct situation situation = scheduler_situation(scheduler);
	const struct record *record = map_get(situation.records, stack);
	const struct release *release = record ? record->release :
						 situation_wanted(&situation, stack);

	return release && release->spec->parent ? release->spec->parent : stack;
}

/* What a deferred step waits for is its parent, a sibling, a child or its predecessor. */
static bool concerns(const struct scheduler *scheduler, const char *stack, const char *other)
{
	if (!stack || text_equal(stack, other))
		return true;

	const struct action *deferred = scheduler_deferred(scheduler, stack);

	return deferred && (text_equal(deferred->predecessor, other) ||
			    text_equal(family_of(scheduler, stack), family_of(scheduler, other)));
}

bool scheduler_is_settled(const struct scheduler *scheduler, const char *stack)
{
	list_each (entry, &scheduler->operations)
		if (concerns(scheduler, stack, entry->key))
			return false;
	list_each (entry, &scheduler->waiting.actions)
		if (concerns(scheduler, stack, entry->key))
			return false;
	list_each (entry, scheduler->records)
		if (concerns(scheduler, stack, entry->key) && !is_observed(scheduler, entry->key))
			return false;
	return true;
}

void scheduler_submit(struct scheduler *scheduler, struct action *action, struct reply reply)
{
	*list_add(&scheduler->requests) = (struct submission){ action, reply };
	loop_wake(scheduler->parts.loop);
}

void scheduler_hurry(struct scheduler *scheduler, const char *stack, bool retry)
{
	struct strings *names = retry ? &scheduler->retried : &scheduler->hurried;

	list_each (entry, scheduler->records) {
		const struct record *record = entry->value;
		bool stuck = record->phase != PHASE_READY || record->retry_at ||
			     record->refusal.digest || record->snapshots.retry_at;

		if (stuck && concerns(scheduler, stack, entry->key) &&
		    !scheduler_operation(scheduler, entry->key) &&
		    !strings_contain(names, entry->key))
			strings_add(names, entry->key);
	}
	loop_wake(scheduler->parts.loop);
}

static bool is_lasting(const struct release *release)
{
	return release && stack_is_lasting(release->spec);
}

/* A stack that is gaining a `ttl` counts as lasting for as long as it may be rolled back. */
static bool is_for_lasting_stack(const struct scheduler *scheduler, const struct action *action)
{
	const struct record *record = map_get(scheduler->records, action->stack);

	return record ? is_lasting(record->release) || is_lasting(record->fallback) :
			is_lasting(action->release);
}

/* Counts the operations that began after a moment, on stacks of the same kind as the action's. */
static size_t count_rivals(const struct scheduler *scheduler, const struct action *action,
			   int64_t since_ms)
{
	bool lasting = is_for_lasting_stack(scheduler, action);
	size_t count = 0;

	list_each (entry, &scheduler->operations) {
		const struct operation *operation = entry->value;

		count += !operation->over && operation->began_ms > since_ms &&
			 is_for_lasting_stack(scheduler, operation->action) == lasting;
	}
	return count;
}

/*
 * systemd tells every executor of every change to any unit, so more of them at once than the
 * processors can serve only makes more work. One that takes long is mostly waiting.
 */
static bool is_crowded_out(const struct scheduler *scheduler, const struct action *action)
{
	return !action->record_only && !action_is_urgent(action->kind) &&
	       count_rivals(scheduler, action, clock_monotonic_ms() - AGAIN_MS) >=
		       scheduler->busy_max;
}

static bool can_start(const struct scheduler *scheduler, const struct action *action)
{
	size_t room = OPERATIONS_MAX + (action_is_urgent(action->kind) ? KEPT_FOR_STOPS : 0);

	return node_is_connected(scheduler->parts.node) &&
	       !scheduler_operation(scheduler, action->stack) &&
	       (action->record_only || count_rivals(scheduler, action, INT64_MIN) < room);
}

static bool builds_for(const struct scheduler *scheduler, const struct action *maker,
		       const struct action *waiter)
{
	/* A lasting stack waits for no temporary one, whose build may never end. */
	return maker->release && !maker->record_only &&
	       (stack_is_lasting(maker->release->spec) ||
		!stack_is_lasting(waiter->release->spec)) &&
	       node_builds_are_coming(scheduler->parts.node, waiter->release, maker->release);
}

/*
 * The stack that is running a build which the action needs too, or a lasting one that is about
 * to; or NULL. The action waits here rather than in an executor, whose place others could use.
 */
static const char *builder_ahead(const struct scheduler *scheduler, const struct action *action)
{
	if (!action->release || action->record_only || !stack_has_build(action->release->spec))
		return NULL;
	list_each (entry, &scheduler->operations)
		if (builds_for(scheduler, ((const struct operation *)entry->value)->action, action))
			return entry->key;
	if (stack_is_lasting(action->release->spec))
		return NULL;
	list_each (entry, &scheduler->waiting.actions) {
		const struct action *other = entry->value;

		if (builds_for(scheduler, other, action) && stack_is_lasting(other->release->spec))
			return entry->key;
	}
	return NULL;
}

const char *scheduler_awaited_builder(const struct scheduler *scheduler, const char *stack)
{
	const struct action *action = map_get(&scheduler->waiting.actions, stack);

	return action && !scheduler_operation(scheduler, stack) ? builder_ahead(scheduler, action) :
								  NULL;
}

static void begin(struct scheduler *scheduler, struct action *action, struct reply reply)
{
	sweeper_forget(scheduler->sweeper, action->stack);
	map_put(&scheduler->operations, action->stack,
		operation_begin(&scheduler->parts, action, reply));
}

/* The action would take the stack somewhere else than the operation under way does. */
static bool changes_course(const struct scheduler *scheduler, const struct action *action)
{
	const struct record *record = map_get(scheduler->records, action->stack);

	if (action->kind == ACTION_ROLLBACK)
		return !record_is_rolling_back(record);
	return action_is_stop(action) ||
	       (action->release && !release_equal(action->release, record->release));
}

/* An urgent action waits for nothing. A fix or a stop waits only for what is about to end anyway.
 */
static void overtake(struct scheduler *scheduler, const struct action *action)
{
	struct operation *under_way = map_get(&scheduler->operations, action->stack);

	if (!under_way || under_way->over || action_ends_stack(under_way->action->kind))
		return;
	if (action_ends_stack(action->kind)) {
		operation_cancel(under_way, "the stack is being removed");
	} else if (action->kind == ACTION_RESTRICT) {
		if (under_way->action->kind != ACTION_RESTRICT)
			operation_cancel(under_way, "the stack has more than is allowed");
	} else if (action_traits(under_way->action)->preemptible &&
		   changes_course(scheduler, action)) {
		if (clock_left_ms(under_way->began_ms + GRACE_MS) == 0)
			operation_cancel(under_way, action_is_stop(action) ?
							    "a service is being stopped" :
							    "a newer commit overtook it");
		else
			scheduler->impatient = true;
	}
}

/* Starts what it can of the plan, and leaves the rest in it. */
static void start_planned(struct scheduler *scheduler, struct plan *plan, struct error *err)
{
	struct map rest = { 0 };

	list_each (entry, &plan->actions) {
		struct action *action = entry->value;

		overtake(scheduler, action);

		bool has_room = can_start(scheduler, action);
		bool awaits = has_room && (is_crowded_out(scheduler, action) ||
					   builder_ahead(scheduler, action));

		scheduler->impatient = scheduler->impatient || awaits;
		if (has_room && !awaits && allot(scheduler->records, action, err) == 0)
			begin(scheduler, action, (struct reply){ 0 });
		else
			map_put(&rest, entry->key, action);
	}
	map_release(&plan->actions);
	plan->actions = rest;
}

/* A wish holds until its action has started, or the plan has none. */
static void keep_pending_wishes(const struct scheduler *scheduler, struct strings *names)
{
	struct strings pending = { 0 };

	list_each (name, names)
		if (map_get(&scheduler->waiting.actions, *name) &&
		    !scheduler_operation(scheduler, *name))
			strings_add(&pending, *name);
	strings_release(names);
	*names = pending;
}

static bool is_ending(const struct scheduler *scheduler, const char *stack)
{
	const struct record *record = map_get(scheduler->records, stack);

	return record && record->phase == PHASE_DESTROYING;
}

static int check_request(const struct scheduler *scheduler, const struct submission *request,
			 struct error *err)
{
	struct situation situation = scheduler_situation(scheduler);

	if (request->reply.is_abandoned && request->reply.is_abandoned(request->reply.context))
		return error_set(err, FAULT_PASSING, "the request was withdrawn");
	if (preconditions_check(scheduler->parts.ledger, &situation, request->action, err) < 0)
		return -1;
	return allot(scheduler->records, request->action, err);
}

/* Starts the stops that users ask for, or everything else that they do. */
static void start_requested(struct scheduler *scheduler, bool stops)
{
	struct submissions rest = { 0 };

	list_each (request, &scheduler->requests) {
		struct action *action = request->action;
		scoped(error) err = { 0 };

		if (action_is_stop(action) != stops) {
			*list_add(&rest) = *request;
		} else if (check_request(scheduler, request, &err) < 0) {
			reply_error(&request->reply, &err);
			action_free(action);
		} else if (can_start(scheduler, action) &&
			   (stops || (!is_ending(scheduler, action->stack) &&
				      is_observed(scheduler, action->stack)))) {
			begin(scheduler, action, request->reply);
		} else {
			overtake(scheduler, action);
			*list_add(&rest) = *request;
		}
	}
	free(scheduler->requests.items);
	scheduler->requests = rest;
}

/* Takes out the operations that are over, so that their stacks' next steps share their flush. */
static void collect_finished(struct scheduler *scheduler, struct map *finished)
{
	list_each (entry, &scheduler->operations) {
		const struct operation *operation = entry->value;

		/* Whoever asked for it will look at the stack next, and should see the result. */
		if (operation->over &&
		    (!operation->reply.send || !node_is_connected(scheduler->parts.node) ||
		     is_observed(scheduler, entry->key)))
			map_put(finished, entry->key, entry->value);
	}
	list_each (entry, finished)
		map_remove(&scheduler->operations, entry->key);
}

/* A deletion may be what frees a full disk, so the reserve is spent on recording it. */
static int flush(struct scheduler *scheduler, struct error *err)
{
	bool deletes = false;

	if (ledger_flush(scheduler->parts.ledger, err) == 0) {
		if (scheduler->reserve_spent && scheduler->operations.count == 0) {
			reserve_fill(scheduler->parts.setup->data_dir);
			scheduler->reserve_spent = false;
		}
		return 0;
	}
	list_each (entry, &scheduler->operations)
		deletes = deletes || operation_is_new_removal(entry->value);
	if (!deletes)
		return -1;
	error_release(err);
	scheduler->reserve_spent = true;
	if (reserve_flush(scheduler->parts.setup->data_dir, scheduler->parts.ledger, err) == 0)
		return 0;
	reserve_fill(scheduler->parts.setup->data_dir);
	return -1;
}

/*
 * Executors load while their starts are flushed, and act only afterwards. If the flush fails, a
 * stack may still be stopped, which is recorded later. Nothing is deleted or started.
 */
static void flush_and_launch(struct scheduler *scheduler, struct error *err)
{
	scoped(error) unrecorded = { 0 };

	list_each (entry, &scheduler->operations) {
		struct operation *operation = entry->value;

		if (!operation->executor && !operation->over)
			operation_load(operation);
	}

	bool recorded = flush(scheduler, &unrecorded) == 0;

	list_each (entry, &scheduler->operations) {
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

void scheduler_pass(struct scheduler *scheduler)
{
	struct situation situation = scheduler_situation(scheduler);
	struct map finished = { 0 };
	scoped(error) err = { 0 };

	collect_finished(scheduler, &finished);
	scheduler->impatient = false;
	start_requested(scheduler, true);
	situation.hurried = &scheduler->hurried;
	situation.retried = &scheduler->retried;
	plan_release(&scheduler->waiting);
	plan_make(&situation, &scheduler->waiting);
	start_planned(scheduler, &scheduler->waiting, &err);
	keep_pending_wishes(scheduler, &scheduler->hurried);
	keep_pending_wishes(scheduler, &scheduler->retried);
	start_requested(scheduler, false);

	flush_and_launch(scheduler, &err);
	if (finished.count > 0)
		failpoint("daemon.outcome-recorded");
	map_release_with(&scheduler->ended, json_decref);
	list_each (entry, &finished)
		map_put(&scheduler->ended, entry->key, operation_to_json(entry->value));
	map_release_with(&finished, operation_free);

	if (err.text || scheduler->impatient)
		alarm_set(&scheduler->later, AGAIN_MS);
	else if (scheduler->waiting.wake_at)
		alarm_set(&scheduler->later,
			  MIN(scheduler->waiting.wake_at - situation.now, WAIT_MAX_S) * 1000);
	loop_set_trouble(scheduler->parts.loop, TROUBLE_RECORD, err.text ? &err : NULL);
}

static void on_later(void *context)
{
	loop_wake(context);
}

struct scheduler *scheduler_new(struct loop *loop, const struct setup *setup, struct ledger *ledger,
				struct node *node, const struct tracker *tracker,
				struct github_tokens *tokens)
{
	struct scheduler *scheduler = xalloc(sizeof(*scheduler));

	scheduler->parts = (struct operation_parts){ loop, setup, ledger, node, tokens };
	scheduler->tracker = tracker;
	scheduler->records = ledger_records(ledger);
	scheduler->sweeper = sweeper_new(loop, setup->data_dir, node, scheduler->records,
					 &scheduler->operations);
	scheduler->parts.disks = disk_monitor_new(loop, node, scheduler->records,
						  &scheduler->operations);
	scheduler->busy_max = BUSY_PER_PROCESSOR * (size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
	alarm_init(&scheduler->later, loop_events(loop), on_later, loop);
	return scheduler;
}

void scheduler_free(struct scheduler *scheduler)
{
	map_release_with(&scheduler->operations, operation_free);
	list_each (request, &scheduler->requests) {
		reply_stopping(&request->reply);
		action_free(request->action);
	}
	free(scheduler->requests.items);
	strings_release(&scheduler->hurried);
	strings_release(&scheduler->retried);
	plan_release(&scheduler->waiting);
	map_release_with(&scheduler->ended, json_decref);
	disk_monitor_free(scheduler->parts.disks);
	sweeper_free(scheduler->sweeper);
	alarm_release(&scheduler->later);
	free(scheduler);
}
