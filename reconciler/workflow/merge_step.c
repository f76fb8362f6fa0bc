#include "workflow/merge_step.h"

#include "base/failpoint.h"
#include "base/text.h"
#include "desired/readers.h"
#include "forge/markdown.h"
#include "ledger/remote_failure.h"

/* A run that needs more checks in a row is left for a person, so that those behind it go on. */
enum { CHECKS_MAX = 10 };

static bool has_forge(const struct run_step *step)
{
	return step->parts->setup->config->forge.kind != FORGE_NONE;
}

/* `keeps_head` is false if the main branch has the changes in other commits, as after a squash. */
static void end_as_merged(struct run_step *step, bool keeps_head)
{
	owned(char) reason = text_format(keeps_head ? "%.7s is on %s" :
						      "the changes of %.7s are on %s",
					 run_head(step->run), run_step_main_branch(step));

	failpoint("run.landed");
	run_log_end(&step->log, RESULT_OK, reason);
	run_step_finish(step, NULL);
	run_step_end_run(step, RUN_MERGED, reason);
	tracker_fetch(step->parts->tracker);
}

static void end_for_review(struct run_step *step, const char *why)
{
	/* Finishing the step frees the merge's copy. */
	owned(char) reason = text_copy(why);

	run_step_finish(step, NULL);
	run_step_end_run(step, RUN_REVIEW, reason);
	/* Without a webhook, the pull request's preview would wait for the next poll. */
	if (step->run->pull)
		tracker_fetch(step->parts->tracker);
}

static void on_main_pushed(const struct subprocess_end *end, void *context)
{
	struct run_step *step = context;
	scoped(error) err = { 0 };

	if (end->ok) {
		end_as_merged(step, true);
		return;
	}
	remote_failure_explain(end, &step->parts->setup->remote, &err);
	error_wrap(&err, "cannot push %s", run_step_main_branch(step));
	run_step_finish(step, &err);
}

static void on_pull_opened(const json_t *answer, struct error *failure, void *context)
{
	const struct merge_step *merge = context;
	struct run_step *step = merge->step;
	scoped(error) refusal = { 0 };

	if (!failure)
		step->run->pull = (unsigned)json_get_number(answer, "number");
	if (json_get_text(answer, "refusal"))
		error_set(&refusal, json_get_flag(answer, "final") ? FAULT_DENIED : FAULT_TRANSIENT,
			  "%s", json_get_text(answer, "refusal"));
	refusal.hint = text_copy(json_get_text(answer, "hint"));
	if (failure || refusal.text)
		run_step_finish(step, failure ? failure : &refusal);
	else if (merge->review_reason)
		end_for_review(step, merge->review_reason);
	else
		end_as_merged(step, json_get_flag(answer, "keeps_head"));
}

/* After a failed check the head is its merge, of which the personas had approved one side. */
static const char *approved_commit(const struct run *run)
{
	const struct run_check *failed = run_failed_check(run);

	if (failed && text_equal(failed->commit, run_head(run)))
		return run->turns.items[failed->after_turn - 1].head;
	return run_head(run);
}

static char *describe_pull(const struct run *run, const char *review_reason)
{
	owned(char) names = strings_join(&run->workflow->signoff, ", ");
	owned(char) task = markdown_code(run->task);
	owned(char) reason = review_reason ? markdown_code(review_reason) : NULL;
	owned(char) end = reason ? text_format("It is left for a person: %s", reason) :
				   text_format("Commit %s has passed `verify` in a new stack. "
					       "That says nothing of any later commit.",
					       run_tip(run));

	return text_format("Run %s, at commit %s, was approved by %s.\n\nTask: %s\n\n%s", run->id,
			   approved_commit(run), names, task, end);
}

/*
 * The forge also merges the pull request, unless it is left for review. In that case one that is
 * open already gets the new text, since its old one tells of a check that no longer holds.
 */
static void open_pull(struct merge_step *merge)
{
	const struct run_step *step = merge->step;
	owned(char) title = run_step_title(step);
	owned(char) body = describe_pull(step->run, merge->review_reason);
	json_t *arguments = json_pack("{ss ss so so}", "from", step->branch, "branch",
				      run_step_main_branch(step), "title", json_text(title), "body",
				      json_text(body));

	if (!merge->review_reason) {
		json_object_set_new(arguments, "merge", json_text(run_tip(step->run)));
		json_object_set_new(arguments, "onto", json_text(merge->main));
	}
	forge_queue_send(step->parts->forge,
			 merge->review_reason ? FORGE_PUT_PULL : FORGE_OPEN_PULL, arguments,
			 on_pull_opened, merge);
}

/*
 * If the main branch has moved since it was examined, the remote or paddock-forge refuses, and the
 * step begins again.
 */
static int deliver(struct merge_step *merge, struct error *err)
{
	struct run_step *step = merge->step;

	merge->state = MERGE_STEP_DELIVERING;
	if (!merge->review_reason) {
		if (run_log_begin(&step->log, ACTION_MERGE, step->activity, err) < 0)
			return -1;
		failpoint("run.landing");
	}
	if (has_forge(step))
		open_pull(merge);
	else if (merge->review_reason)
		end_for_review(step, merge->review_reason);
	else
		return run_step_push(step, run_tip(step->run), run_step_main_branch(step),
				     on_main_pushed, step, err);
	return 0;
}

static size_t checks_since_last_turn(const struct run *run)
{
	size_t count = 0;

	list_each (check, &run->checks)
		count += check->after_turn == run->turns.count;
	return count;
}

/* Lands the run, has it checked first, or leaves it for a person. */
static int decide(struct merge_step *merge, const char *review_reason, struct error *err)
{
	struct run_step *step = merge->step;
	const struct run_check *check = run_open_check(step->run);
	bool has_passed = check && check->result == CHECK_PASSED &&
			  text_equal(check->main, merge->main);

	if (step->push_refusal) {
		end_for_review(step, step->push_refusal);
		return 0;
	}
	if (review_reason)
		text_set(&merge->review_reason, review_reason);
	/* The host would refuse the new head, and all after it until one is signed. */
	if (!merge->review_reason && step->parts->setup->config->trust.allowed_signers)
		text_set(&merge->review_reason, "this host follows only signed commits");
	if (!merge->review_reason && !has_passed && checks_since_last_turn(step->run) >= CHECKS_MAX)
		merge->review_reason = text_format(
			"each of its %d checks was outdated or interrupted before it could land",
			CHECKS_MAX);
	if (merge->review_reason || has_passed)
		return deliver(merge, err);
	if (check_step_awaits_parent(step))
		return 0;
	merge->state = MERGE_STEP_STARTING_CHECK;
	check_step_start(&merge->check, merge->main, merge->method == MERGE_BY_FAST_FORWARD);
	return 0;
}

static void on_examined(const struct reader_reply *reply, void *context)
{
	struct merge_step *merge = context;
	const char *obstacle = NULL;
	scoped(error) err = { 0 };

	merge->call = NULL;
	if (reply->failure ||
	    merge_check_decode(reply->result, &merge->method, &obstacle, &err) < 0) {
		run_step_finish(merge->step, reply->failure ? reply->failure : &err);
		return;
	}
	text_set(&merge->review_reason, obstacle);
	merge->state = MERGE_STEP_EXAMINED;
	loop_wake(merge->step->parts->loop);
}

static int examine(struct merge_step *merge, struct error *err)
{
	struct run_step *step = merge->step;
	struct tracker *tracker = step->parts->tracker;
	const struct error *unfetched = loop_trouble(step->parts->loop, TROUBLE_FETCH);

	if (unfetched)
		return error_set(err, FAULT_TRANSIENT, "%s", unfetched->text);
	text_move(&step->activity, text_format("landing %.7s", run_head(step->run)));
	text_set(&merge->main, tracker_main(tracker)->revision);
	merge->state = MERGE_STEP_EXAMINING;
	merge->call = readers_send(tracker_readers(tracker), READER_REQUESTS, "check-merge",
				   merge_check_arguments(step->run, merge->main, has_forge(step)),
				   on_examined, merge);
	return 0;
}

static int conclude(struct merge_step *merge, const char *review_reason, const char *stop_reason,
		    struct error *err)
{
	struct run_step *step = merge->step;

	/* What the reader has found holds only for the commit that it examined. */
	if (!text_equal(merge->main, tracker_main(step->parts->tracker)->revision))
		return examine(merge, err);
	if (merge->method == MERGE_ALREADY_DONE || merge->method == MERGE_ALREADY_COPIED) {
		run_log_event(&step->log, ACTION_MERGE, RESULT_OK,
			      "the main branch has it already");
		end_as_merged(step, merge->method == MERGE_ALREADY_DONE);
		return 0;
	}
	if (!stop_reason)
		return decide(merge, review_reason, err);
	run_step_finish(step, NULL);
	run_step_end_run(step, RUN_STOPPED, stop_reason);
	return 0;
}

int merge_step_advance(struct merge_step *merge, const char *review_reason, const char *stop_reason,
		       struct error *err)
{
	struct tracker *tracker = merge->step->parts->tracker;
	const struct run_check *check = run_open_check(merge->step->run);

	switch (merge->state) {
	case MERGE_STEP_IDLE:
		if (check && check->result == CHECK_PENDING) {
			check_step_poll(merge->step);
			break;
		}
		merge->fetch = tracker_fetch(tracker);
		merge->state = MERGE_STEP_FETCHING;
		break;
	case MERGE_STEP_FETCHING:
		return tracker_has_fetched(tracker, merge->fetch) ? examine(merge, err) : 0;
	case MERGE_STEP_EXAMINED:
		return conclude(merge, review_reason, stop_reason, err);
	case MERGE_STEP_EXAMINING:
	case MERGE_STEP_STARTING_CHECK:
	case MERGE_STEP_DELIVERING:
		break;
	}
	return 0;
}

void merge_step_reset(struct merge_step *merge)
{
	reader_call_cancel(merge->call);
	check_step_reset(&merge->check);
	free(merge->main);
	free(merge->review_reason);
	*merge = (struct merge_step){ merge->step, merge->check };
}
