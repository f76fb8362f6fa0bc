#include "node/apply/step.h"

#include "base/failpoint.h"
#include "base/text.h"
#include "node/apply/images.h"
#include "node/services/cause.h"
#include "node/storage/storage.h"
#include "node/systemd/names.h"

void step_release(struct step *step)
{
	task_free(take(step->check));
	probe_free(take(step->probe));
	free(take(step->complaint));
	free(take(step->obstacle));
	cap_watch_release(&step->caps);
	member_release(&step->member);
}

bool step_runs_outdated(const struct step *step, const struct units *units)
{
	const struct unit *unit = units_find(units, step->member.unit);

	return (step->advance == step_serve || step->advance == step_schedule) &&
	       unit_is_running(unit) && !member_is_current(&step->member, unit);
}

int step_clear(struct work *work, const struct unit *unit, bool *clear, struct error *err)
{
	*clear = unit->state == UNIT_DOWN || unit->state == UNIT_FAILED;
	if (unit->state == UNIT_DOWN || unit->state == UNIT_STOPPING)
		return 0;
	work->units_changed = true;
	if (unit->state == UNIT_FAILED)
		return unit_forget(work->host, unit->name, err);
	if (unit_stop(work->host, unit->name, err) < 0)
		return -1;
	failpoint("converge.service-stopped");
	return 0;
}

char *step_subject(const struct step *step)
{
	const struct member *member = &step->member;

	if (member->init)
		return text_format("init of service '%s'", member->service->name);
	return text_format("%s '%s'", member->service->type == SERVICE_JOB ? "job" : "service",
			   member->label);
}

/* A watch holds descriptors, and a stack may have thousands of replicas; so those get none. */
static void watch_caps(struct work *work, struct step *step)
{
	const struct record *record = work->record;
	owned(char) slice = unit_name_of_replica_slice(record->name, record->release->spec->parent,
						       step->member.service->name,
						       step->member.replica);

	cap_watch_release(&step->caps);
	if (step->advance == step_once || step->advance == step_run_now)
		cap_watch_start(&step->caps, work->host, slice);
}

int step_start(struct work *work, struct step *step, const char *unit, struct error *err)
{
	owned(char) subject = step_subject(step);
	owned(char) source = storage_source_path(work->order->data_dir, work->record,
						 step->member.service);
	bool timer = text_equal(unit, step->member.timer);

	/* A timer may be set while a run is under way, whose root must stay. */
	if (images_mount(work, step->member.service, step->member.replica, !timer, err) < 0)
		return -1;
	watch_caps(work, step);
	if ((timer ? member_schedule(work->host, &step->member, source, err) :
		     member_start(work->host, &step->member, source, err)) < 0)
		return error_wrap(err, "cannot start %s", subject);
	step->started = work->units_changed = true;
	failpoint("converge.service-started");
	return 0;
}

int step_blame(struct work *work, const struct step *step, const char *remark, struct error *err)
{
	const struct member *member = &step->member;
	owned(char) subject = step_subject(step);
	struct unit_process process;

	if (unit_process(work->host, member->unit, &process, err) < 0)
		return -1;
	if (!process.started_ms)
		return error_set(err, FAULT_PASSING,
				 "%s was stopped from outside, or systemd could not start it",
				 subject);
	if (process.pid)
		return work_blame(work, member->label, err, "%s exited%s", subject, remark);

	const struct failed_unit failed = { work->record->name, member->unit, process.status,
					    step->caps.count > 0 ? &step->caps : NULL };
	owned(char) cause = cause_of_failure(work->host, &failed);
	const struct task_end end = { .status = process.status,
				      .signal = process.signal,
				      .timed_out = process.timed_out,
				      .cause = cause };
	owned(char) how = work_describe_end(&end, member->service->timeout_s);

	return work_blame(work, member->label, err, "%s %s%s", subject, how, remark);
}

/* The timer stays as it is set, and a run that is under way goes on. */
static int update_runs(struct work *work, const struct member *member, struct error *err)
{
	owned(char) source = storage_source_path(work->order->data_dir, work->record,
						 member->service);

	if (images_mount(work, member->service, member->replica, false, err) < 0 ||
	    member_define_runs(work->host, member, source, err) < 0)
		return error_wrap(err, "cannot update service '%s'", member->label);
	return 0;
}

int step_schedule(struct work *work, struct step *step, const struct units *units,
		  struct error *err)
{
	const struct member *member = &step->member;
	const struct unit *timer = units_find(units, member->timer);
	const struct unit *run = units_find(units, member->unit);
	bool timer_clear = false, run_clear = true;

	if (timer->state == UNIT_STARTING)
		return 0;
	step->done = timer->state == UNIT_UP && member_is_current(member, timer);
	if (step->done)
		return step->started ? 0 : update_runs(work, member, err);
	if (step->started)
		return error_set(err, FAULT_PASSING,
				 "systemd did not set the timer of service '%s'", member->label);
	if (step_clear(work, timer, &timer_clear, err) < 0 ||
	    (!member_is_current(member, run) && step_clear(work, run, &run_clear, err) < 0))
		return -1;
	return timer_clear && run_clear ? step_start(work, step, member->timer, err) : 0;
}

int step_run_now(struct work *work, struct step *step, const struct units *units, struct error *err)
{
	const struct member *member = &step->member;
	const struct unit *unit = units_find(units, member->unit);
	bool clear = false;

	if (!step->started) {
		/* A run that is under way serves a start, but not a restart. */
		step->started = !step->again && unit->state == UNIT_STARTING &&
				member_is_current(member, unit);
		if (!step->started && step_clear(work, unit, &clear, err) < 0)
			return -1;
		return clear ? step_start(work, step, member->unit, err) : 0;
	}
	if (unit->state == UNIT_STARTING || unit->state == UNIT_STOPPING)
		return 0;
	/* A cron service's run does not remain: it is down again when it has gone well. */
	if (unit->state != (member->timer ? UNIT_DOWN : UNIT_EXITED))
		return step_blame(work, step, "", err);
	step->done = true;
	return member->timer ? 0 : step_mark_done(work, member, err);
}
