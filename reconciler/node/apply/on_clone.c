#include "node/apply/on_clone.h"

#include "model/layout.h"
#include "node/steps/step_once.h"
#include "node/storage/missing.h"

enum { TIMEOUT_S = 15 * 60 };

struct service on_clone_job(const struct record *record)
{
	return (struct service){ .name = ON_CLONE_JOB,
				 .type = SERVICE_JOB,
				 .command = record->release->terms.on_clone,
				 .replicas = 1,
				 .timeout_s = TIMEOUT_S };
}

int on_clone_is_pending(struct work *work, bool *pending, struct error *err)
{
	const struct service job = on_clone_job(work->record);
	scoped(workload) workload = { 0 };
	bool done = false;

	*pending = false;
	if (job.command.argv.count == 0)
		return 0;
	workload_init(&workload, work->record, &job, 1);
	if (step_is_marked_done(work, &workload, &done, err) < 0)
		return -1;
	*pending = !done;
	/* If the marker was lost, the job must not run a second time. */
	return done ? 0 : missing_refuse(work->order->data_dir, work->record, err);
}

bool on_clone_lets_run(const struct stack *spec, const struct service *service)
{
	scoped(strings) needed = { 0 };

	/* The list grows as it is walked, and takes each service once. */
	strings_add(&needed, service->name);
	for (size_t i = 0; i < needed.count; i++) {
		const struct service *next = stack_service(spec, needed.items[i]);

		if (next->type != SERVICE_STORE)
			return false;
		list_each (name, &next->after)
			strings_add_once(&needed, *name);
	}
	return true;
}
