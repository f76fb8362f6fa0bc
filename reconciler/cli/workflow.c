/* paddock workflow run and paddock workflow status, which print a run in the same way. */
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/show.h"
#include "cli/table.h"
#include "model/run.h"

enum { POLL_MS = 200, BRIEF_MS = 2000 };

static int fetch_run(const struct invocation *cli, const char *id, json_t **run, struct error *err)
{
	if (!text_is_hex(id))
		return error_set(err, FAULT_MISSING, "there is no run '%s'", id);

	owned(char) path = text_format("/v1/runs/%s", id);

	return client_call(cli, "GET", path, NULL, run, err);
}

static void print_indented(const char *text)
{
	scoped(strings) lines = { 0 };

	strings_split(&lines, text ? text : "", "\n");
	list_each (line, &lines) {
		owned(char) shown = text_one_line(*line);

		printf("    %s\n", shown);
	}
}

/* Prints the turns after the first `*shown`. */
static void print_turns(const struct invocation *cli, const json_t *run, size_t *shown)
{
	const json_t *turns = json_object_get(run, "turns");

	for (; *shown < json_array_size(turns); ++*shown) {
		const json_t *json = json_array_get(turns, *shown);
		scoped(turn) turn = { 0 };
		scoped(error) ignored = { 0 };

		if (turn_from_json(json, &turn, &ignored) < 0)
			continue;

		owned(char) summary = turn_describe(&turn);
		owned(char) label = text_format("turn/%s", turn.persona);

		printf("turn %zu, %s\n", *shown + 1, summary);
		print_indented(json_get_text(json, "note"));
		fflush(stdout);
		if (turn.refusal)
			show_last_lines(cli, json_get_text(run, "incarnation"), label, 0);
	}
}

static const char *detail_of(const json_t *run)
{
	const char *reason = json_get_text(run, "reason"), *doing = json_get_text(run, "activity");

	return reason ? reason : doing ? doing : "starting";
}

static void print_outcome(const json_t *run)
{
	owned(char) detail = text_one_line(detail_of(run));
	int64_t pull = json_get_number(run, "pull_request");

	printf("run %s: %s: %s\n", json_get_text(run, "id"), json_get_text(run, "phase"), detail);
	if (pull)
		printf("see pull request %lld\n", (long long)pull);
	else if (text_equal(json_get_text(run, "phase"), "review"))
		printf("see branch %s\n", json_get_text(run, "branch"));
}

static int follow(const struct invocation *cli, json_t **run, struct error *err)
{
	owned(char) id = text_copy(json_get_text(*run, "id"));
	owned(char) told = NULL;
	int64_t brief_until_ms = clock_monotonic_ms() + BRIEF_MS;
	size_t shown = 0;

	while (text_equal(json_get_text(*run, "phase"), "running")) {
		if (clock_left_ms(brief_until_ms) == 0 && !text_equal(told, detail_of(*run))) {
			text_set(&told, detail_of(*run));
			log_info("waiting for run %s: %s", id, told);
		}
		clock_sleep_ms(POLL_MS);
		json_decref(take(*run));
		if (fetch_run(cli, id, run, err) < 0)
			return error_hint(err, "the run goes on; see 'paddock workflow status %s'",
					  id);
		if (!cli->json)
			print_turns(cli, *run, &shown);
	}
	return 0;
}

static int start(const struct invocation *cli, struct error *err)
{
	const char *task = cli_option(cli, "task");
	owned(json) request = json_pack("{so so}", "workflow", json_text(cli_operand(cli, 0)),
					"task", json_text(task));
	owned(json) run = NULL;

	if (!task)
		return error_set(err, FAULT_USAGE, "say what is to be done with --task");
	if (client_call(cli, "POST", "/v1/runs", request, &run, err) < 0)
		return -1;
	if (!cli->json)
		printf("run %s: on branch %s, in stack %s\n", json_get_text(run, "id"),
		       json_get_text(run, "branch"), json_get_text(run, "stack"));
	fflush(stdout);
	if (!cli_option(cli, "no-wait") && follow(cli, &run, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(run);
	else if (!cli_option(cli, "no-wait"))
		print_outcome(run);
	return text_equal(json_get_text(run, "phase"), "stopped") ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int compare_start_times(const void *a, const void *b)
{
	enum { STARTED = 2 };

	return strcmp(((const struct strings *)a)->items[STARTED],
		      ((const struct strings *)b)->items[STARTED]);
}

static void print_runs(const json_t *runs)
{
	scoped(table) table = { 0 };

	if (json_array_size(runs) == 0) {
		puts("no runs");
		return;
	}
	table_add(&table, "RUN", "WORKFLOW", "STARTED", "PHASE", "DETAIL");
	json_each (run, runs)
		table_add(&table, json_get_text(run, "id"), json_get_text(run, "workflow"),
			  json_get_text(run, "started"), json_get_text(run, "phase"),
			  detail_of(run));
	qsort(table.items + 1, table.count - 1, sizeof(*table.items), compare_start_times);
	table_print(&table);
}

static int show_status(const struct invocation *cli, struct error *err)
{
	const char *id = cli_operand(cli, 0);
	owned(json) reply = NULL;

	if ((id ? fetch_run(cli, id, &reply, err) :
		  client_call(cli, "GET", "/v1/runs", NULL, &reply, err)) < 0)
		return -1;
	if (cli->json) {
		cli_print_json(reply);
	} else if (id) {
		printf("workflow %s, with the task:\n", json_get_text(reply, "workflow"));
		print_indented(json_get_text(reply, "task"));
		print_turns(cli, reply, &(size_t){ 0 });
		print_outcome(reply);
	} else {
		print_runs(json_object_get(reply, "runs"));
	}
	return 0;
}

CLI_COMMAND(workflow_run) = {
	.position = 300,
	.name = "workflow run",
	.operands = "NAME",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "have a workflow's personas work on a task, in a stack of their own",
	.description =
		"Runs workflows/NAME.yaml of the main branch, and prints each turn. It exits\n"
		"with 1 if the run stops without being signed off. The run goes on if this is\n"
		"interrupted; 'paddock down' on its stack stops it.",
	.example = "paddock workflow run sdlc --task 'Make the totals check pass'",
	.options = (const struct cli_option[]){ { "task", 0, "TEXT", "what is to be done" },
						{ "no-wait", 0, NULL,
						  "return once the run is recorded" },
						{ 0 } },
	.run = start,
};

CLI_COMMAND(workflow_status) = {
	.position = 310,
	.name = "workflow status",
	.operands = "[RUN]",
	.max_operands = 1,
	.reports = true,
	.summary = "show the runs of workflows, or the turns of one",
	.description =
		"Lists the runs under way and the last fifty that ended, or shows one run's\n"
		"turns with their verdicts and notes.",
	.example = "paddock workflow status 3fa9c1d2",
	.run = show_status,
};
