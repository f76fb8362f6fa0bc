#include "scheduler/scheduler.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "desired/requests.h"
#include "ledger/reserve.h"
#include "loop/alarm.h"
#include "plan/planner.h"
#include "scheduler/allot.h"
#include "scheduler/concurrency.h"
#include "scheduler/preconditions.h"
#include "scheduler/sweeper.h"
#include "spec/stack/build.h"

enum {
	STARTING_PER_PROCESSOR = 2,
	/* How soon to look again when no event will tell that something can go on. */
	AGAIN_MS = 1000,
	/* Alarms ignore the date, so a long wait is cut up in case the clock is set meanwhile. */
	WAIT_MAX_S = 10,
};

struct user_actions {
	struct user_action {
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
	struct map operations; /* record_key() -> struct operation */
	struct concurrency concurrency;
	struct map ended;			    /* see scheduler_ended() */
	struct user_actions submitted;		    /* by users, and not started yet */
	struct strings hurried, retried, refreshed; /* see struct situation */
	/* What the last pass planned and could not start. */
	struct plan waiting;
	/* Some of that may be able to start before any operation ends. */
	bool looks_again_soon;
	/* The disk reserve was given up to record a removal, and has to be set aside again. */
	bool reserve_spent;
};

struct situation scheduler_situation(const struct scheduler *scheduler)
{
	const struct config *config = scheduler->parts.setup->config;

	return (struct situation){
		.desired = tracker_desired(scheduler->tracker),
		.last_fetched = tracker_last_fetched(scheduler->tracker),
		.awaits_git = tracker_awaits_first_fetch(scheduler->tracker),
		.records = scheduler->records,
		.requests = ledger_requests(scheduler->parts.ledger),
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

/*
 * Whether someone who waits for `stack` (NULL: for all) also waits for `other`. A deferred step
 * depends on the stack's parent, its siblings, its children, or the stack whose data it takes over.
 */
static bool depends_on(const struct scheduler *scheduler, const char *stack, const char *other)
{
	if (!stack || text_equal(stack, other))
		return true;

	const struct action *deferred = scheduler_deferred(scheduler, stack);

	return deferred && (text_equal(deferred->predecessor, other) ||
			    text_equal(family_of(scheduler, stack), family_of(scheduler, other)));
}

bool scheduler_is_settled(const struct scheduler *scheduler, const char *stack)
{
	if (stack && requests_is_undecided(tracker_requests(scheduler->tracker), stack))
		return false;
	list_each (entry, &scheduler->operations)
		if (depends_on(scheduler, stack, entry->key))
			return false;
	list_each (entry, &scheduler->waiting.actions)
		if (depends_on(scheduler, stack, entry->key))
			return false;
	list_each (entry, scheduler->records)
		if (depends_on(scheduler, stack, entry->key) && !is_observed(scheduler, entry->key))
			return false;
	return true;
}

void scheduler_submit(struct scheduler *scheduler, struct action *action, struct reply reply)
{
	*list_add(&scheduler->submitted) = (struct user_action){ action, reply };
	loop_wake(scheduler->parts.loop);
}

static void add_if_stuck(struct scheduler *scheduler, const char *stack, struct strings *names)
{
	list_each (entry, scheduler->records) {
		const struct record *record = entry->value;
		bool stuck = record->state != RECORD_READY || record->retry_at ||
			     record->failed_update.digest || record->snapshots.retry_at;

		if (stuck && depends_on(scheduler, stack, entry->key) &&
		    !scheduler_operation(scheduler, entry->key) &&
		    !strings_contain(names, entry->key))
			strings_add(names, entry->key);
	}
	loop_wake(scheduler->parts.loop);
}

void scheduler_hurry(struct scheduler *scheduler, const char *stack, bool retry)
{
	add_if_stuck(scheduler, stack, retry ? &scheduler->retried : &scheduler->hurried);
}

void scheduler_retry_failed(struct scheduler *scheduler, const char *stack)
{
	add_if_stuck(scheduler, stack, &scheduler->refreshed);
}

static bool can_start(const struct scheduler *scheduler, const struct action *action)
{
	return node_is_connected(scheduler->parts.node) &&
	       concurrency_has_room(&scheduler->concurrency, action);
}

/* The maker's action runs a build whose result the waiter's action needs too. */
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

/* Cancels the operation under way on the action's stack, if the action goes before it. */
static void preempt(struct scheduler *scheduler, const struct action *action)
{
	struct operation *under_way = map_get(&scheduler->operations, action->stack);

	if (!under_way || under_way->state == OPERATION_ENDED)
		return;

	struct preemption preemption = concurrency_preemption(
		map_get(scheduler->records, action->stack), under_way->action, action);

	if (preemption.after_grace && clock_left_ms(under_way->began_ms + OPERATION_GRACE_MS) > 0)
		scheduler->looks_again_soon = true;
	else if (preemption.why)
		operation_cancel(under_way, preemption.why);
}

/* Starts what it can of the plan, and leaves the rest in it. */
static void start_planned(struct scheduler *scheduler, struct plan *plan, struct error *err)
{
	struct map rest = { 0 };

	list_each (entry, &plan->actions) {
		struct action *action = entry->value;

		preempt(scheduler, action);

		bool has_room = can_start(scheduler, action);
		bool must_wait = has_room && (concurrency_must_pace(&scheduler->concurrency, action,
								    clock_monotonic_ms()) ||
					      builder_ahead(scheduler, action));

		scheduler->looks_again_soon = scheduler->looks_again_soon || must_wait;
		if (has_room && !must_wait && allot(scheduler->records, action, err) == 0)
			begin(scheduler, action, (struct reply){ 0 });
		else
			map_put(&rest, entry->key, action);
	}
	map_release(&plan->actions);
	plan->actions = rest;
}

/* A stack stays hurried, or retried, only for as long as its planned action has not started. */
static void keep_unstarted(const struct scheduler *scheduler, struct strings *names)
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

	return record && record_is_ending(record);
}

static int check_user_action(const struct scheduler *scheduler, const struct user_action *asked,
			     struct error *err)
{
	struct situation situation = scheduler_situation(scheduler);

	if (reply_require_wanted(&asked->reply, err) < 0 ||
	    preconditions_check(scheduler->parts.ledger, &situation, asked->action, err) < 0)
		return -1;
	return allot(scheduler->records, asked->action, err);
}

/* These go before what the plan has for the stack, since they are meant to prevent it. */
static bool goes_first(const struct action *action)
{
	return action_is_stop(action) || action->kind == ACTION_PAUSE;
}

static bool waits_for_waking(const struct scheduler *scheduler, const struct action *action)
{
	return action_traits(action)->needs_awake &&
	       observed_activity(node_observed(scheduler->parts.node), action->stack).asleep;
}

static void list_awaited(const struct scheduler *scheduler, struct strings *stacks)
{
	list_each (asked, &scheduler->submitted)
		if (action_traits(asked->action)->needs_awake)
			strings_add(stacks, asked->action->stack);
}

static bool is_fit_for(const struct scheduler *scheduler, const struct action *action)
{
	return !is_ending(scheduler, action->stack) && is_observed(scheduler, action->stack) &&
	       !waits_for_waking(scheduler, action);
}

/* Starts those of the users' actions that go first, or all the others. */
static void start_submitted(struct scheduler *scheduler, bool first)
{
	struct user_actions rest = { 0 };

	list_each (asked, &scheduler->submitted) {
		struct action *action = asked->action;
		scoped(error) err = { 0 };

		if (goes_first(action) != first) {
			*list_add(&rest) = *asked;
		} else if (check_user_action(scheduler, asked, &err) < 0) {
			reply_error(&asked->reply, &err);
			action_free(action);
		} else if (can_start(scheduler, action) &&
			   (first || is_fit_for(scheduler, action))) {
			begin(scheduler, action, asked->reply);
		} else {
			preempt(scheduler, action);
			*list_add(&rest) = *asked;
		}
	}
	free(scheduler->submitted.items);
	scheduler->submitted = rest;
}

/* Takes out the operations that are over, so that their stacks' next steps share their flush. */
static void collect_finished(struct scheduler *scheduler, struct map *finished)
{
	list_each (entry, &scheduler->operations) {
		const struct operation *operation = entry->value;

		/* Whoever asked for it will look at the stack next, and should see the result. */
		if (operation->state == OPERATION_ENDED &&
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

		if (operation->state == OPERATION_PENDING)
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
	scoped(strings) awaited = { 0 };
	scoped(error) err = { 0 };

	collect_finished(scheduler, &finished);
	scheduler->looks_again_soon = false;
	start_submitted(scheduler, true);
	list_awaited(scheduler, &awaited);
	situation.awaited = &awaited;
	situation.hurried = &scheduler->hurried;
	situation.retried = &scheduler->retried;
	situation.refreshed = &scheduler->refreshed;
	plan_release(&scheduler->waiting);
	plan_make(&situation, &scheduler->waiting);
	start_planned(scheduler, &scheduler->waiting, &err);
	keep_unstarted(scheduler, &scheduler->hurried);
	keep_unstarted(scheduler, &scheduler->retried);
	keep_unstarted(scheduler, &scheduler->refreshed);
	start_submitted(scheduler, false);

	flush_and_launch(scheduler, &err);
	if (finished.count > 0)
		failpoint("daemon.outcome-recorded");
	map_release_with(&scheduler->ended, json_decref);
	list_each (entry, &finished)
		if (((const struct operation *)entry->value)->number)
			map_put(&scheduler->ended, entry->key, operation_to_json(entry->value));
	map_release_with(&finished, operation_free);

	if (err.text || scheduler->looks_again_soon)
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
	size_t processors = (size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);

	scheduler->parts = (struct operation_parts){ loop, setup, ledger, node, tokens };
	scheduler->tracker = tracker;
	scheduler->records = ledger_records(ledger);
	scheduler->sweeper = sweeper_new(loop, setup->data_dir, node, scheduler->records,
					 &scheduler->operations);
	scheduler->parts.disks = disk_monitor_new(loop, node, scheduler->records,
						  &scheduler->operations);
	scheduler->concurrency = (struct concurrency){ scheduler->records, &scheduler->operations,
						       STARTING_PER_PROCESSOR * processors };
	alarm_init(&scheduler->later, loop_events(loop), on_later, loop);
	return scheduler;
}

void scheduler_free(struct scheduler *scheduler)
{
	map_release_with(&scheduler->operations, operation_free);
	list_each (asked, &scheduler->submitted) {
		reply_stopping(&asked->reply);
		action_free(asked->action);
	}
	free(scheduler->submitted.items);
	strings_release(&scheduler->hurried);
	strings_release(&scheduler->retried);
	strings_release(&scheduler->refreshed);
	plan_release(&scheduler->waiting);
	map_release_with(&scheduler->ended, json_decref);
	disk_monitor_free(scheduler->parts.disks);
	sweeper_free(scheduler->sweeper);
	alarm_release(&scheduler->later);
	free(scheduler);
}
