#include "routes/propose/proposing.h"

#include "base/log.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/checkout.h"
#include "plan/allowance.h"
#include "scheduler/execs.h"
#include "scheduler/preconditions.h"

static int check_checkout(const struct record *record, struct error *err)
{
	const char *repo = checkout_source(record->release->spec).repo;

	if (!record->release->terms.checkout) {
		error_set(err, FAULT_INPUT, "stack '%s' has no checkout", record->name);
		return error_hint(err, "'paddock up --checkout' makes a stack that has one");
	}
	if (!repo)
		return 0;
	error_set(err, FAULT_INPUT,
		  "stack '%s' has a checkout of repo '%s', which Paddock only reads", record->name,
		  repo);
	return error_hint(err, "'git format-patch --stdout basis' in the stack prints its commits");
}

static int check_grant(const struct route_parts *parts, const struct record *record,
		       struct error *err)
{
	const struct situation situation = scheduler_situation(parts->scheduler);
	const struct children *children = allowance_of(&situation, record).children;
	const char *parent = record->release->spec->parent;

	if (children && children->propose)
		return 0;
	error_set(err, FAULT_DENIED, "stack '%s' may not propose", record->name);
	if (!parent)
		return error_hint(err, "that takes 'children.propose: true' in the host's file");
	return error_hint(err, "that takes 'children.propose: true' in '%s', on the main branch",
			  parent);
}

int proposing_check(const struct route_parts *parts, const struct caller *caller, const char *stack,
		    const struct record **record, struct error *err)
{
	if (caller_confirm(parts, caller, err) < 0 ||
	    require_running_record(parts->ledger, stack, record, err) < 0 ||
	    check_checkout(*record, err) < 0)
		return -1;
	return check_grant(parts, *record, err);
}

const char *proposing_head(const struct proposing *proposing)
{
	return json_get_text(proposing->result, "head");
}

static void list_trailers(const struct proposing *proposing, struct pairs *trailers)
{
	int64_t number = json_get_number(proposing->result, "number");

	pairs_set(trailers, "Paddock-Branch", proposing->branch);
	pairs_set(trailers, "Paddock-Head", proposing_head(proposing));
	if (number)
		pairs_setf(trailers, "Paddock-Pull-Request", "%lld", (long long)number);
}

int proposing_record_start(struct proposing *proposing, struct error *err)
{
	const struct route_parts *parts = proposing->parts;
	scoped(pairs) trailers = { 0 };

	proposing->action = action_new(ACTION_PROPOSE, proposing->stack, proposing->caller->actor,
				       NULL);
	proposing->action->why = text_format("pushing %.7s to %s", proposing_head(proposing),
					     proposing->branch);
	list_trailers(proposing, &trailers);
	proposing->operation = ledger_begin(parts->ledger, proposing->action, &trailers);
	loop_wake(parts->loop);
	return ledger_flush(parts->ledger, err);
}

static void record_end(const struct proposing *proposing, enum result result, const char *summary)
{
	scoped(outcome) outcome = { .result = result, .summary = text_copy(summary) };
	scoped(pairs) trailers = { 0 };

	if (!proposing->action)
		return;
	list_trailers(proposing, &trailers);
	ledger_end(proposing->parts->ledger, proposing->operation, proposing->action, &outcome,
		   &trailers);
}

static void proposing_free(struct proposing *proposing)
{
	scoped(error) err = { 0 };

	map_remove(proposing->under_way, proposing->stack);
	subprocess_free(proposing->git);
	if (tree_remove(proposing->quarantine, &err) < 0)
		log_error(&err);
	free(proposing->quarantine);
	free(proposing->stack);
	free(proposing->incarnation);
	free(proposing->branch);
	free(proposing->title);
	free(proposing->body);
	json_decref(proposing->result);
	action_free(proposing->action);
	proposed_release(&proposing->proposed);
	free(proposing->private_cause);
	free(proposing);
}

/* A key is not told the remote's address, so it gets a failure without the remote's own words. */
static void fail(const struct proposing *proposing, const struct error *failure)
{
	const char *cause = proposing->private_cause;
	owned(char) whole = cause ? text_format("%s: %s", failure->text, cause) :
				    text_copy(failure->text);
	struct error shown = *failure;

	record_end(proposing, RESULT_FAILED, whole);
	if (proposing->caller->admin)
		shown.text = whole;
	else if (cause)
		shown.hint =
			"propose again later; the audit trail tells an administrator the cause";
	reply_error(&proposing->reply, &shown);
}

static void succeed(const struct proposing *proposing)
{
	owned(char) summary = text_format("%s is at %.7s", proposing->branch,
					  proposing_head(proposing));

	record_end(proposing, RESULT_OK, summary);
	/* Without a webhook, the pull request's preview would wait for the next poll. */
	tracker_fetch(proposing->parts->tracker);
	reply_result(&proposing->reply, json_incref(proposing->result));
}

void proposing_finish(struct proposing *proposing, const struct error *failure)
{
	const struct exec_end end = { .failure = failure ? failure->text : NULL,
				      .transcript = proposing->result };
	scoped(error) err = { 0 };

	if (failure)
		fail(proposing, failure);
	else
		succeed(proposing);
	if (execs_end(proposing->parts->execs, proposing->exec, &end, &err) < 0)
		log_error(&err);
	proposing_free(proposing);
}

void proposing_interrupt(struct proposing *proposing)
{
	static const char why[] = "the reconciler was stopped";

	record_end(proposing, RESULT_INTERRUPTED, why);
	execs_interrupt(proposing->parts->execs, proposing->exec, why);
	reply_stopping(&proposing->reply);
	proposing_free(proposing);
}
