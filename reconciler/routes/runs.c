/* The routes that start a run of a workflow, and report on runs. */
#include "workflow/runs.h"

#include "routes/handlers.h"

int post_run(const struct call *call, struct error *err)
{
	struct runs *runs = call->parts->runs;
	const char *workflow = NULL, *task = NULL;

	if (call_need_text(call, "workflow", &workflow, err) < 0 ||
	    call_need_text(call, "task", &task, err) < 0)
		return -1;
	return runs_start(runs, workflow, task, call->actor, call->reply, err);
}

int get_runs(const struct call *call, struct error *err UNUSED)
{
	json_t *all = json_array();

	list_each (entry, ledger_runs(call->parts->ledger))
		json_array_append_new(all, runs_report(call->parts->runs, entry->value, false));
	reply_result(&call->reply, json_pack("{so}", "runs", all));
	return 0;
}

int get_run(const struct call *call, struct error *err)
{
	const struct run *run = map_get(ledger_runs(call->parts->ledger), call->parameter);

	if (!run)
		return error_set(err, FAULT_MISSING, "there is no run '%s'", call->parameter);
	reply_result(&call->reply, runs_report(call->parts->runs, run, true));
	return 0;
}
