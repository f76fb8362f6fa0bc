#include "routes/run_stack_access.h"

#include "base/text.h"

bool run_stack_exists(const struct ledger *ledger, const char *stack)
{
	list_each (entry, ledger_runs(ledger))
		if (run_request_of(entry->value, stack))
			return true;
	return false;
}

bool run_stack_is_of_key(const struct ledger *ledger, const char *stack, const char *key_id)
{
	list_each (entry, ledger_runs(ledger)) {
		const struct run *run = entry->value;

		if (key_id && text_equal(run->api_key, key_id) && run_request_of(run, stack))
			return true;
	}
	return false;
}

bool run_stack_is_fork_of(const struct ledger *ledger, const char *stack, const char *origin)
{
	list_each (entry, ledger_runs(ledger)) {
		const struct run_request *fork = run_request_of(entry->value, stack);
		const struct run_request *first = run_request_of(entry->value, origin);

		if (fork && first)
			return fork->is_fork && !first->is_fork;
	}
	return false;
}
