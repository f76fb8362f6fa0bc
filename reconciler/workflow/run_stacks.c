#include "workflow/run_stacks.h"

#include "base/text.h"
#include "desired/requests.h"

/* A persona may fork and take down in a loop, which must not make the run grow. */
static void forget_ended_forks(const struct workflow_parts *parts, struct run *run)
{
	size_t kept = 0;

	list_each (request, &run->requests) {
		const struct stack_request *present = map_get(ledger_requests(parts->ledger),
							      request->stack);

		if (request->is_fork && !(present && text_equal(present->id, request->id)))
			run_request_release(request);
		else
			run->requests.items[kept++] = *request;
	}
	run->requests.count = kept;
}

void run_stacks_add(const struct workflow_parts *parts, struct run *run, const char *stack,
		    bool is_fork)
{
	const struct stack_request *request = map_get(ledger_requests(parts->ledger), stack);

	if (!request)
		return;
	forget_ended_forks(parts, run);
	*list_add(&run->requests) = (struct run_request){ text_copy(stack), text_copy(request->id),
							  .is_fork = is_fork };
}

void run_stacks_observe(const struct workflow_parts *parts, struct run *run)
{
	list_each (request, &run->requests) {
		const struct record *record = ledger_record(parts->ledger, request->stack);

		if (record && text_equal(record->release->terms.origin.key, request->id))
			text_set(&request->incarnation, record->incarnation);
	}
}

const struct stack_request *run_stacks_request(const struct workflow_parts *parts,
					       const struct run *run, const char *stack)
{
	const struct stack_request *present = map_get(ledger_requests(parts->ledger), stack);

	list_each (request, &run->requests)
		if (present && text_equal(request->id, present->id))
			return present;
	return NULL;
}

enum run_stack_state run_stacks_state(const struct workflow_parts *parts, const struct run *run,
				      const char *stack)
{
	const struct record *record = ledger_record(parts->ledger, stack);
	const struct release *wanted = map_get(&tracker_desired(parts->tracker)->releases, stack);

	if (!run_stacks_request(parts, run, stack) ||
	    (record && (record->state == RECORD_EXPIRED || record->state == RECORD_EXPIRING)))
		return RUN_STACK_GONE;
	if (!record || !record_is_live(record) || record->suspended ||
	    !scheduler_is_settled(parts->scheduler, stack))
		return RUN_STACK_BUSY;
	if (record->state != RECORD_READY || !release_equal(record->release, wanted))
		return RUN_STACK_FAILING;
	list_each (check, &record->release->spec->verify)
		if (!text_equal(pairs_get(&record->checks, check->name), "ok"))
			return RUN_STACK_FAILING;
	return RUN_STACK_VERIFIED;
}

char *run_stacks_describe_wait(const struct workflow_parts *parts, const char *stack)
{
	const struct action *deferred = scheduler_deferred(parts->scheduler, stack);
	const struct record *record = ledger_record(parts->ledger, stack);
	const char *why = deferred ? deferred->obstacle : record ? record->suspended : NULL;

	if (why)
		return text_format("waiting for stack %s: %s", stack, why);
	return text_format("waiting for stack %s", stack);
}

const char *run_stacks_why_failing(const struct record *record)
{
	if (record->failed_update.reason)
		return record->failed_update.reason;
	return record->reason ? record->reason : "the stack cannot be made from this commit";
}

void run_stacks_withdraw(const struct workflow_parts *parts, const struct run *run,
			 const char *stack, const char *why)
{
	scoped(strings) stacks = { 0 };
	scoped(error) already_gone = { 0 };

	if (run_stacks_request(parts, run, stack))
		requests_withdraw(tracker_requests(parts->tracker), stack, ACTOR_PADDOCK, why,
				  &stacks, &already_gone);
}

void run_stacks_withdraw_forks(const struct workflow_parts *parts, const struct run *run,
			       const char *why)
{
	list_each (request, &run->requests)
		if (request->is_fork)
			run_stacks_withdraw(parts, run, request->stack, why);
}

void run_stacks_withdraw_all(const struct workflow_parts *parts, const struct run *run,
			     const char *why)
{
	list_each (request, &run->requests)
		run_stacks_withdraw(parts, run, request->stack, why);
}
