/*
 * usage: fill_trail DATA HOST COUNT
 * Adds real, signed entries to the trail of a reconciler that is stopped, as fast as it can.
 */
#include <unistd.h>

#include "ledger/ledger.h"

/* Nothing is measured here, and nothing needs to outlast a crash. */
int fsync(int fd UNUSED)
{
	return 0;
}

static int fill(const char *data_dir, const char *host, long count, struct error *err)
{
	owned(action) action = action_new(ACTION_MINT, "other0", ACTOR_PADDOCK, NULL);
	owned(ledger) ledger = NULL;

	if (ledger_open(data_dir, host, &ledger, err) < 0)
		return -1;
	while (count-- > 0)
		ledger_log(ledger, action, RESULT_OK, NULL);
	return ledger_flush(ledger, err);
}

int main(int argc, char **argv)
{
	scoped(error) err = { 0 };

	if (argc == 4 && fill(argv[1], argv[2], strtol(argv[3], NULL, 10), &err) == 0)
		return EXIT_SUCCESS;
	if (err.text)
		error_print(&err, stderr);
	return EXIT_FAILURE;
}
