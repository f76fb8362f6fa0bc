#include "node/turn/edits.h"

#include "node/turn/exchange.h"

/* Prints a bundle of one commit after $1. `git bundle` would need a ref for it. */
static const char edits_script[] =
	"set -e; cd " TURN_CHECKOUT "; export GIT_INDEX_FILE=.git/try-index\n"
	"cp -p .git/index $GIT_INDEX_FILE; git add -A; tree=$(git write-tree)\n"
	"commit=$(git commit-tree -p \"$1\" -m 'Edits of a turn' $tree)\n"
	"printf '# v2 git bundle\\n%s HEAD\\n\\n' $commit\n"
	"printf '%s\\n^%s\\n' $commit \"$1\" | git pack-objects -q --revs --stdout";

static int import_edits(const struct turn_exchange *exchange, char **commit, struct error *err)
{
	scoped(strings) arguments = { 0 };
	scoped(capture) capture = { 0 };
	unsigned commits = 0;

	strings_add(&arguments, run_head(exchange->run));
	if (turn_exchange_run(exchange, edits_script, &arguments, -1, &capture, err) < 0)
		return -1;
	if (capture.end.status != 0)
		return error_set(err, FAULT_INPUT, "git cannot add the files of " TURN_CHECKOUT);

	const struct turn_bundle bundle = { buffer_text(&capture.output), capture.output.size,
					    .budget = 1, .quarantine = "try-quarantine" };

	return turn_exchange_admit(exchange, &bundle, commit, &commits, err);
}

int turn_edits_handle(const json_t *arguments, json_t **result, struct error *err)
{
	owned(run) run = NULL;
	owned(record) record = NULL;
	owned(char) commit = NULL;

	if (run_from_json(json_object_get(arguments, "run"), &run, err) < 0 ||
	    record_from_json(json_object_get(arguments, "record"), &record, err) < 0)
		return -1;

	scoped(turn_exchange) exchange = { json_get_text(arguments, "data_dir"), run, record };

	if (turn_exchange_open(&exchange, err) < 0 || import_edits(&exchange, &commit, err) < 0)
		return -1;
	*result = json_pack("{ss}", "commit", commit);
	return 0;
}
