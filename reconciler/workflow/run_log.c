#include "workflow/run_log.h"

#include <assert.h>

#include "base/text.h"

/* A turn is recorded under the stack in which it is taken, and so enters that one's transcript. */
static struct action *make_action(const struct run_log *log, enum action_kind kind, const char *why)
{
	const struct run *run = log->run;
	owned(char) stack = log->persona ? run_stack(run) : run_first_stack(run);
	struct action *action = action_new(kind, stack, run->actor, run_head(run));

	action->why = text_copy(why);
	return action;
}

static void fill_trailers(const struct run_log *log, struct pairs *trailers)
{
	pairs_set(trailers, TRAILER_RUN, log->run->id);
	if (log->persona)
		pairs_set(trailers, "Paddock-Persona", log->persona);
	if (log->run->pull)
		pairs_setf(trailers, "Paddock-Pull-Request", "%u", log->run->pull);
}

void run_log_event(struct run_log *log, enum action_kind kind, enum result result, const char *why)
{
	owned(action) action = make_action(log, kind, why);
	scoped(pairs) trailers = { 0 };

	fill_trailers(log, &trailers);
	ledger_put_run(log->ledger, log->run->id, log->run);
	ledger_log(log->ledger, action, result, &trailers);
}

int run_log_begin(struct run_log *log, enum action_kind kind, const char *why, struct error *err)
{
	scoped(pairs) trailers = { 0 };

	assert(!log->open);
	fill_trailers(log, &trailers);
	log->open = make_action(log, kind, why);
	log->operation = ledger_begin(log->ledger, log->open, &trailers);
	return ledger_flush(log->ledger, err);
}

void run_log_end(struct run_log *log, enum result result, const char *summary)
{
	owned(action) action = take(log->open);
	scoped(outcome) outcome = { .result = result, .summary = text_copy(summary) };
	scoped(pairs) trailers = { 0 };

	if (!action)
		return;
	text_set(&action->source, run_head(log->run));
	fill_trailers(log, &trailers);
	ledger_put_run(log->ledger, log->run->id, log->run);
	ledger_end(log->ledger, log->operation, action, &outcome, &trailers);
}
