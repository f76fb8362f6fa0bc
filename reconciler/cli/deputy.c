/* The process in which the daemon has one answer of the API worked out. Users do not run it. */
#include "node/apply/deputy.h"

#include <sys/prctl.h>

#include "cli/cli.h"

static int run(const struct invocation *call, struct error *err)
{
	scoped(error) failure = { 0 };
	owned(json) arguments = NULL;
	owned(json) answer = NULL;
	json_t *result = NULL;

	prctl(PR_SET_NAME, "paddock-deputy");
	if (cli_read_json(&arguments, err) < 0)
		return -1;
	if (deputy_run(cli_operand(call, 0), arguments, &result, &failure) == 0)
		answer = json_pack("{so}", "result", result);
	else
		answer = json_pack("{so so si}", "error", json_text(failure.text), "hint",
				   json_text(failure.hint), "fault", (int)failure.kind);
	cli_print_json_line(answer);
	return 0;
}

const struct cli_command command_deputy = {
	.name = "deputy",
	.operands = "KIND",
	.min_operands = 1,
	.max_operands = 1,
	.description = "Works out what its standard input asks. Only the reconciler runs this.",
	.example = "paddock deputy logs",
	.run = run,
};
