/* The routes that start, stop and report on runs of workflows, and those for a turn under way. */
#include "workflow/runs.h"

#include "base/text.h"
#include "forge/repo_page.h"
#include "routes/continuation.h"
#include "routes/git_access.h"
#include "routes/handlers.h"
#include "routes/handlers/transcripts.h"
#include "status/awaited.h"

/* A run that waits for room never expires, and has a branch on the remote. */
enum { RUNS_PER_KEY_MAX = 16 };

static int check_room(const struct call *call, struct error *err)
{
	size_t running = 0;

	if (call->caller->admin)
		return 0;
	list_each (entry, ledger_runs(call->parts->ledger)) {
		const struct run *run = entry->value;

		running += run->phase == RUN_RUNNING &&
			   text_equal(run->api_key, call->caller->key_id);
	}
	if (running < RUNS_PER_KEY_MAX)
		return 0;
	error_set(err, FAULT_INPUT, "%s has %zu runs under way, and the limit is %d", call->actor,
		  running, RUNS_PER_KEY_MAX);
	return error_hint(err, "wait for one to end, or use 'paddock workflow stop RUN'");
}

int post_run(const struct call *call, struct error *err)
{
	struct run_order order = { .actor = call->actor, .api_key = call->caller->key_id };

	if (json_need_text(call->body, "workflow", &order.workflow, err) < 0 ||
	    json_need_text(call->body, "task", &order.task, err) < 0 ||
	    caller_check_workflow(call->caller, order.workflow, err) < 0 ||
	    check_room(call, err) < 0)
		return -1;
	return runs_start(call->parts->runs, &order, call->reply, err);
}

static bool has_started(const struct caller *caller, const struct run *run)
{
	return run->api_key && text_equal(run->api_key, caller->key_id);
}

static bool sees(const struct caller *caller, const struct run *run)
{
	return caller_sees_all(caller) || has_started(caller, run);
}

static json_t *report_run(const struct call *call, const struct run *run, bool notes)
{
	const struct setup *setup = call->parts->setup;
	scoped(repo_page) page = repo_page_of_main(setup->config, setup->remote.shown_url);
	owned(char) url = caller_reads_git(call->caller) ? repo_page_pull(&page, run->pull) : NULL;
	json_t *report = runs_report(call->parts->runs, run, notes);

	json_object_set_new(report, "pull_request_url", json_text(url));
	return report;
}

int get_runs(const struct call *call, struct error *err UNUSED)
{
	json_t *all = json_array();

	list_each (entry, ledger_runs(call->parts->ledger))
		if (sees(call->caller, entry->value))
			json_array_append_new(all, report_run(call, entry->value, false));
	reply_result(&call->reply, json_pack("{so}", "runs", all));
	return 0;
}

/* The refusal is the same for another's run as for none. */
static int find_run(const struct call *call, const struct run **run, struct error *err)
{
	*run = map_get(ledger_runs(call->parts->ledger), call->parameter);
	if (*run && sees(call->caller, *run))
		return 0;
	return error_set(err, FAULT_MISSING, "there is no run '%s'", call->parameter);
}

int get_run(const struct call *call, struct error *err)
{
	const struct run *run = NULL;

	if (find_run(call, &run, err) < 0)
		return -1;

	json_t *report = report_run(call, run, true);

	json_object_set_new(report, "transcripts",
			    caller_transcripts_of_run(call->parts, call->caller, run));
	reply_result(&call->reply, report);
	return 0;
}

/* The key that started a run steers its personas, and so can read the code anyway. */
int get_run_diff(const struct call *call, struct error *err)
{
	const struct run *run = NULL;
	uint64_t turn = 0;

	if (find_run(call, &run, err) < 0 ||
	    call_allow_count(call, "turn", UINT16_MAX, &turn, err) < 0)
		return -1;
	if (!caller_reads_git(call->caller) && !has_started(call->caller, run))
		return error_set(err, FAULT_DENIED, "a viewer's key may not read a run's code");
	if (turn > run->turns.count)
		return error_set(err, FAULT_MISSING, "run %s has had %zu turn%s", run->id,
				 run->turns.count, plural(run->turns.count));

	const char *from = turn ? run_head_before(run, turn) : run_base(run);
	const char *to = turn ? run->turns.items[turn - 1].head : run_head(run);

	return call_pass_to_worker(call, "run-diff", json_pack("{ss ss}", "from", from, "to", to),
				   err);
}

int post_run_stop(const struct call *call, struct error *err)
{
	const struct run *run = NULL;

	if (caller_check_requests(call->caller, err) < 0 || find_run(call, &run, err) < 0 ||
	    runs_stop(call->parts->runs, run, call->actor, err) < 0)
		return -1;
	reply_result(&call->reply, report_run(call, run, false));
	return 0;
}

/* Gives the incarnation of the stack in the path. */
static int find_turn(const struct call *call, const char **incarnation, struct error *err)
{
	const struct record *record = NULL;

	if (ledger_require_record(call->parts->ledger, call->parameter, &record, err) < 0)
		return -1;
	*incarnation = record->incarnation;
	if (runs_has_turn(call->parts->runs, *incarnation))
		return 0;
	return error_set(err, FAULT_INPUT, "no persona is taking a turn in stack '%s'",
			 call->parameter);
}

static void answer_when_served(const struct continued_call *call, const json_t *tried UNUSED)
{
	const struct sync_options options = { .stack = call->stack };

	status_await_sync(&call->parts->status, call->parts->waiters, &options, call->reply);
}

int post_turn_try(const struct call *call, struct error *err)
{
	const struct continued_call continued = call_continued(call);
	const char *incarnation = NULL;

	if (find_turn(call, &incarnation, err) < 0)
		return -1;
	runs_try(call->parts->runs, incarnation, continue_with(&continued, answer_when_served));
	return 0;
}

int post_turn_commits(const struct call *call, struct error *err)
{
	const json_t *given = json_object_get(call->body, "count");
	int64_t count = json_integer_value(given);
	const char *incarnation = NULL;

	if (!json_is_integer(given) || count < 0 || count > UINT16_MAX)
		return error_set(err, FAULT_USAGE, "'count' takes a number from 0 to %d",
				 UINT16_MAX);
	if (find_turn(call, &incarnation, err) < 0 ||
	    runs_count_commits(call->parts->runs, incarnation, (unsigned)count, err) < 0)
		return -1;
	reply_result(&call->reply, json_object());
	return 0;
}
