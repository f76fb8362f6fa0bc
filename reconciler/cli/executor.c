/* The process in which the daemon has one order carried out. Users do not run it. */
#include <sys/prctl.h>

#include "cli/cli.h"
#include "node/apply/apply.h"
#include "worker/subprocess.h"

/* Takes the message, and sends it as one line. */
static void tell_daemon(json_t *message)
{

	cli_print_json_line(message);
	json_decref(message);
}

static void tell_progress(const char *text)
{
	tell_daemon(json_pack("{so}", "progress", json_text(text)));
}

static int run(const struct invocation *call UNUSED, struct error *err)
{
	owned(json) json = NULL;
	scoped(order) order = { 0 };
	scoped(outcome) outcome = { 0 };

	prctl(PR_SET_NAME, "paddock-execute");
	if (cli_read_json(&json, err) < 0 || order_from_json(json, &order, err) < 0 ||
	    subprocess_await_word(err) < 0)
		return -1;
	apply(&order, tell_progress, &outcome);
	tell_daemon(outcome_to_json(&outcome));
	return 0;
}

const struct cli_command command_executor = {
	.name = "executor",
	.operands = "ACTION STACK",
	.min_operands = 2,
	.max_operands = 2,
	.description =
		"Carries out the order on its standard input. Only the reconciler runs this.",
	.example = "paddock executor provision shop",
	.run = run,
};
