/* The runs of workflows. */
#include "workflow/runs.h"

#include "routes/handlers.h"

int post_run(const struct request *request, struct error *err)
{
	struct runs *runs = request->daemon->runs;
	const char *workflow = NULL, *task = NULL;
	const struct run *run = NULL;

	if (request_need_text(request, "workflow", &workflow, err) < 0 ||
	    request_need_text(request, "task", &task, err) < 0 ||
	    runs_start(runs, workflow, task, request->actor, &run, err) < 0)
		return -1;
	reply_result(&request->reply, runs_report(runs, run, false));
	return 0;
}

int get_runs(const struct request *request, struct error *err UNUSED)
{
	json_t *all = json_array();

	list_each (entry, ledger_runs(request->daemon->ledger))
		json_array_append_new(all, runs_report(request->daemon->runs, entry->value, false));
	reply_result(&request->reply, json_pack("{so}", "runs", all));
	return 0;
}

int get_run(const struct request *request, struct error *err)
{
	const struct run *run = map_get(ledger_runs(request->daemon->ledger), request->parameter);

	if (!run)
		return error_set(err, FAULT_MISSING, "there is no run '%s'", request->parameter);
	reply_result(&request->reply, runs_report(request->daemon->runs, run, true));
	return 0;
}
