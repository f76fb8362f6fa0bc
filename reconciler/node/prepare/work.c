#include "node/prepare/work.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "node/systemd/journal.h"

char *work_describe_end(const struct task_end *end, int64_t timeout_s)
{
	if (end->timed_out)
		return text_format("did not finish in %lld s", (long long)timeout_s);

	const char *name = sigabbrev_np(end->signal);
	owned(char) how = !end->signal ? text_format("exited with status %d", end->status) :
			  name	       ? text_format("was killed by SIG%s", name) :
					 text_format("was killed by signal %d", end->signal);

	return end->cause ? text_format("%s (%s)", how, end->cause) : take(how);
}

void work_set_culprit(struct work *work, const char *label)
{
	text_set(&work->outcome->culprit, label);
	/*
	 * A log excerpt is chosen by the action's start and end, so the journal must timestamp the
	 * lines before the action ends.
	 */
	journal_catch_up(work->host);
}

long long work_elapsed_ms(const struct work *work)
{
	return clock_monotonic_ms() - work->began_ms;
}

struct disk work_disk(const struct work *work)
{
	return disk_of(work->order->data_dir, work->record, work->order->prefers_pool);
}
