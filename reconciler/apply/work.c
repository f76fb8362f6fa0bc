#include "apply/work.h"

#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtime/journal.h"

/* The lowest of the caps that a command runs under; 0 if there is none. */
static int64_t memory_cap(const struct work *work, const struct service *service)
{
	const struct release *release = work->record->release;
	const struct capacity *above[] = { &release->spec->capacity, &release->terms.pool,
					   &work->order->host_capacity };
	struct capacity lowest = service ? service->capacity : (struct capacity){ 0 };

	for (size_t i = 0; i < ARRAY_SIZE(above); i++) {
		lowest = capacity_or(&lowest, above[i]);
		capacity_lower(&lowest, above[i]);
	}
	return lowest.memory_bytes;
}

char *work_describe_end(const struct work *work, const struct service *service,
			const struct task_end *end, int64_t timeout_s)
{
	if (end->timed_out)
		return text_format("did not finish in %lld s", (long long)timeout_s);

	const char *name = sigabbrev_np(end->signal);
	int64_t cap = memory_cap(work, service);
	owned(char) how = !end->signal ? text_format("exited with status %d", end->status) :
			  name	       ? text_format("was killed by SIG%s", name) :
					 text_format("was killed by signal %d", end->signal);

	if (end->cause)
		return text_format("%s (%s)", how, end->cause);

	/* A shell or a package manager passes its child's death on as a status. */
	bool killed = end->signal == SIGKILL || end->status == 128 + SIGKILL;

	/* Under version 1 of control groups, systemd cannot tell who sent the signal. */
	if (end->ended || !killed || !cap)
		return take(how);

	owned(char) amount = resource_format(RESOURCE_MEMORY, cap);

	return text_format("%s (it may have hit the memory cap of %s)", how, amount);
}

void work_set_culprit(struct work *work, const char *label)
{
	text_set(&work->outcome->culprit, label);
	/* The action's span tells its lines from others, so they must be dated before it ends. */
	journal_catch_up(work->host);
}

long long work_elapsed_ms(const struct work *work)
{
	return clock_monotonic_ms() - work->began_ms;
}
