#include "routes/handlers/secret_change.h"

int secret_change_begin(struct secret_change *change, const struct route_parts *parts,
			const char *actor, char *why, struct error *err)
{
	change->parts = parts;
	change->action = action_new(ACTION_SECRET, NULL, actor, NULL);
	change->action->why = why;
	change->operation = ledger_begin(parts->ledger, change->action, NULL);
	if (ledger_flush(parts->ledger, err) == 0)
		return 0;
	secret_change_end(change, err);
	return -1;
}

void secret_change_end(const struct secret_change *change, const struct error *failure)
{
	const struct outcome outcome = { .result = failure ? RESULT_FAILED : RESULT_OK,
					 .summary = failure ? failure->text : change->action->why };

	ledger_end(change->parts->ledger, change->operation, change->action, &outcome, NULL);
	loop_wake(change->parts->loop);
}

void secret_change_release(struct secret_change *change)
{
	action_free(take(change->action));
}
