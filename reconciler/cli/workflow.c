/* paddock workflow run, status and stop, which print a run in the same way. */
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"
#include "cli/show/table.h"
#include "model/run.h"

enum { POLL_MS = 200, BRIEF_MS = 2000 };

static int call_run(const struct invocation *cli, const char *method, const char *id,
		    const char *below, json_t **run, struct error *err)
{
	if (!text_is_hex(id))
		return error_set(err, FAULT_MISSING, "there is no run '%s'", id);

	owned(char) path = text_format("/v1/runs/%s%s", id, below);

	return client_call(cli, method, path, NULL, run, err);
}

static int fetch_run(const struct invocation *cli, const char *id, json_t **run, struct error *err)
{
	return call_run(cli, "GET", id, "", run, err);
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

/* A run as it was last fetched, and how much of it has been printed. */
struct followed {
	json_t *run;
	size_t turns, checks;
	char *told;   /* the last activity that was reported */
	char *prefix; /* of each line; it tells several attempts apart */
};

struct attempts {
	struct followed *items;
	size_t count;
};

static void attempts_add(struct attempts *attempts, json_t *run, bool has_prefix)
{
	*list_add(attempts) = (struct followed){
		run, .prefix = has_prefix ? text_format("run %s: ", json_get_text(run, "id")) :
					    text_copy("")
	};
}

static void attempts_release(struct attempts *attempts)
{
	list_each (attempt, attempts) {
		json_decref(attempt->run);
		free(attempt->told);
		free(attempt->prefix);
	}
	free(attempts->items);
}

static void print_turn(const struct invocation *cli, const struct followed *followed,
		       const json_t *json)
{
	scoped(turn) turn = { 0 };
	scoped(error) ignored = { 0 };

	if (turn_from_json(json, &turn, &ignored) < 0)
		return;

	owned(char) summary = turn_describe(&turn);
	owned(char) label = text_format("turn/%s", turn.persona);

	printf("%sturn %zu, %s\n", followed->prefix, followed->turns + 1, summary);
	print_indented(json_get_text(json, "note"));
	if (turn.refusal)
		show_last_lines(cli,
				turn.stack ? turn.stack : json_get_text(followed->run, "stack"),
				label, 0);
}

static void print_check(const struct followed *followed, const json_t *check)
{
	printf("%scheck of %.7s, in stack %s: %s\n", followed->prefix,
	       json_get_text(check, "commit"), json_get_text(check, "stack"),
	       json_get_text(check, "result"));
	print_indented(json_get_text(check, "reason"));
}

/* Prints the turns and the checks that have ended since the last call, in their order. */
static void print_news(const struct invocation *cli, struct followed *followed)
{
	const json_t *turns = json_object_get(followed->run, "turns");
	const json_t *checks = json_object_get(followed->run, "checks");

	for (;;) {
		const json_t *turn = json_array_get(turns, followed->turns);
		const json_t *check = json_array_get(checks, followed->checks);

		if (check && (size_t)json_get_number(check, "after_turn") <= followed->turns &&
		    !text_equal(json_get_text(check, "result"), "pending")) {
			print_check(followed, check);
			followed->checks++;
		} else if (turn) {
			print_turn(cli, followed, turn);
			followed->turns++;
		} else {
			break;
		}
	}
	fflush(stdout);
}

static bool has_phase(const json_t *run, const char *phase)
{
	return text_equal(json_get_text(run, "phase"), phase);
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
	else if (has_phase(run, "review"))
		printf("see branch %s\n", json_get_text(run, "branch"));
}

static int refresh(const struct invocation *cli, struct followed *followed, bool tells,
		   struct error *err)
{
	owned(char) id = text_copy(json_get_text(followed->run, "id"));

	if (tells && !text_equal(followed->told, detail_of(followed->run))) {
		text_set(&followed->told, detail_of(followed->run));
		log_info("waiting for run %s: %s", id, followed->told);
	}
	json_decref(take(followed->run));
	if (fetch_run(cli, id, &followed->run, err) < 0)
		return error_hint(err, "see 'paddock workflow status %s' for what becomes of it",
				  id);
	if (!cli->json)
		print_news(cli, followed);
	return 0;
}

static int follow(const struct invocation *cli, struct attempts *attempts, struct error *err)
{
	int64_t brief_until_ms = clock_monotonic_ms() + BRIEF_MS;

	for (bool running = true; running;) {
		running = false;
		clock_sleep_ms(POLL_MS);
		list_each (attempt, attempts) {
			if (has_phase(attempt->run, "running") &&
			    refresh(cli, attempt, clock_left_ms(brief_until_ms) == 0, err) < 0)
				return -1;
			running = running || has_phase(attempt->run, "running");
		}
	}
	return 0;
}

/* The attempt that has come furthest, or else the first. */
static const json_t *best_of(const struct attempts *attempts)
{
	static const char *const phases[] = { "merged", "review", "unchanged" };

	for (size_t i = 0; i < ARRAY_SIZE(phases); i++)
		list_each (attempt, attempts)
			if (has_phase(attempt->run, phases[i]))
				return attempt->run;
	return attempts->items[0].run;
}

static int fetch_attempts(const struct invocation *cli, json_t *first, struct attempts *attempts,
			  struct error *err)
{
	const json_t *ids = json_object_get(first, "attempts");

	attempts_add(attempts, json_incref(first), ids != NULL);
	json_each (id, ids) {
		json_t *other = NULL;

		if (json_equal(id, json_object_get(first, "id")))
			continue;
		if (fetch_run(cli, json_string_value(id), &other, err) < 0)
			return -1;
		attempts_add(attempts, other, true);
	}
	return 0;
}

static int start(const struct invocation *cli, struct error *err)
{
	const char *task = cli_option(cli, "task");
	bool waits = !cli_option(cli, "no-wait");
	owned(json) request = json_pack("{so so}", "workflow", json_text(cli_operand(cli, 0)),
					"task", json_text(task));
	owned(json) first = NULL;
	scoped(attempts) attempts = { 0 };

	if (!task)
		return error_set(err, FAULT_USAGE, "say what is to be done with --task");
	if (client_call(cli, "POST", "/v1/runs", request, &first, err) < 0 ||
	    fetch_attempts(cli, first, &attempts, err) < 0)
		return -1;
	list_each (attempt, &attempts)
		if (!cli->json)
			printf("run %s: on branch %s, in stack %s\n",
			       json_get_text(attempt->run, "id"),
			       json_get_text(attempt->run, "branch"),
			       json_get_text(attempt->run, "stack"));
	fflush(stdout);
	if (waits && follow(cli, &attempts, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(best_of(&attempts));
	else if (waits)
		list_each (attempt, &attempts)
			print_outcome(attempt->run);
	return has_phase(best_of(&attempts), "stopped") ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int stop(const struct invocation *cli, struct error *err)
{
	owned(json) run = NULL;

	if (call_run(cli, "POST", cli_operand(cli, 0), "/stop", &run, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(run);
	else
		print_outcome(run);
	return 0;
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
		print_news(cli, &(struct followed){ reply, .prefix = "" });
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
		"interrupted; 'paddock workflow stop' stops it. With `stack.slices` it follows\n"
		"every attempt, and --json gives the one that came furthest.",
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

CLI_COMMAND(workflow_stop) = {
	.position = 315,
	.name = "workflow stop",
	.operands = "RUN",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "stop a run, and erase its stacks",
	.description =
		"Ends the turn or the check under way. Nothing of the run lands, and its branch\n"
		"stays. With `stack.slices` it stops every attempt.",
	.example = "paddock workflow stop 3fa9c1d2",
	.run = stop,
};
