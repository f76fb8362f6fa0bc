#include "workflow/next.h"

#include "base/text.h"

/*
 * A persona's last verdict on the head. One on an earlier commit does not count. The stack's
 * services can kill a turn, so a refusal withdraws an approval but never a rejection.
 */
static enum turn_verdict verdict_on_head(const struct run *run, const char *persona)
{
	enum turn_verdict verdict = TURN_CONTINUE;

	list_each (turn, &run->turns)
		if (text_equal(turn->persona, persona) && text_equal(turn->head, run_head(run)) &&
		    !(turn->refusal && verdict == TURN_REJECT))
			verdict = turn->verdict;
	return verdict;
}

/* The check that the head has failed, or NULL. Only a new commit gets another. */
static const struct run_check *failure_of_head(const struct run *run)
{
	const struct run_check *failed = run_failed_check(run);

	return failed && text_equal(failed->commit, run_head(run)) ? failed : NULL;
}

static const char *find_rejecter(const struct run *run)
{
	list_each (persona, &run->workflow->personas)
		if (verdict_on_head(run, persona->name) == TURN_REJECT)
			return persona->name;
	return NULL;
}

/* What keeps the head from being merged, for the caller to free; NULL if nothing does. */
static char *find_obstacle(const struct run *run, enum run_stack_state stack)
{
	const struct run_check *failed = failure_of_head(run);
	const char *rejecter = find_rejecter(run);

	if (rejecter)
		return text_format("%s has rejected %.7s", rejecter, run_head(run));
	if (failed)
		return text_format("%.7s has failed its check on fresh data: %s", failed->commit,
				   failed->reason);
	list_each (name, &run->workflow->signoff)
		if (verdict_on_head(run, *name) != TURN_APPROVE)
			return text_format("%s has not approved %.7s", *name, run_head(run));
	if (stack != RUN_STACK_VERIFIED)
		return text_format("the stack fails on %.7s", run_head(run));
	return NULL;
}

static struct run_decision conclude(const struct run *run)
{
	if (text_equal(run_head(run), run->basis))
		return (struct run_decision){ RUN_NEXT_END, .phase = RUN_UNCHANGED,
					      .reason = text_copy(
						      "it was signed off without a commit") };
	list_each (turn, &run->turns)
		if (turn->touched)
			return (struct run_decision){
				RUN_NEXT_REVIEW,
				.reason = text_format("%s changed %s", turn->persona, turn->touched)
			};
	if (run->workflow->merge_strategy == MERGE_MANUAL)
		return (struct run_decision){ RUN_NEXT_REVIEW,
					      .reason = text_copy("its merge_strategy is manual") };
	return (struct run_decision){ RUN_NEXT_MERGE };
}

static size_t refusals_in_a_row(const struct run *run)
{
	size_t count = 0;

	for (size_t i = run->turns.count; i-- > 0 && run->turns.items[i].refusal;)
		count++;
	return count;
}

static struct run_decision stop(char *reason)
{
	return (struct run_decision){ RUN_NEXT_END, .phase = RUN_STOPPED, .reason = reason };
}

/* A head that was signed off before it failed its check is left for a person. */
static struct run_decision run_out_of_turns(const struct run *run, const char *obstacle)
{
	size_t turns = run->turns.count;
	char *reason = text_format("after %zu turn%s, %s", turns, plural(turns), obstacle);

	if (failure_of_head(run) && !find_rejecter(run))
		return (struct run_decision){ RUN_NEXT_REVIEW, .reason = reason };
	return stop(reason);
}

struct run_decision run_next(const struct run *run, enum run_stack_state stack)
{
	const struct personas *personas = &run->workflow->personas;
	size_t turns = run->turns.count;

	if (stack == RUN_STACK_GONE)
		return stop(text_copy("its stack has expired, or was taken down"));
	if (stack == RUN_STACK_BUSY)
		return (struct run_decision){ RUN_NEXT_WAIT };

	owned(char) obstacle = find_obstacle(run, stack);

	if (!obstacle)
		return conclude(run);
	if (turns >= run->workflow->max_turns)
		return run_out_of_turns(run, obstacle);
	if (refusals_in_a_row(run) >= MAX(personas->count, 2U))
		return stop(text_copy("every turn of a round was refused"));
	return (struct run_decision){ RUN_NEXT_TURN,
				      .persona = &personas->items[turns % personas->count] };
}

bool run_has_won(const struct run *run)
{
	return run->phase == RUN_MERGED || (run->phase == RUN_REVIEW && !failure_of_head(run));
}

void run_decision_release(struct run_decision *next)
{
	free(take(next->reason));
}
