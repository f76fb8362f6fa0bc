#include "notify/conditions.h"

#include <inttypes.h>

#include "base/text.h"
#include "model/lifecycle.h"
#include "status/service_status.h"

static struct condition *add(struct conditions *conditions, enum event event, const char *service)
{
	struct condition *condition = list_add(conditions);

	*condition = (struct condition){ event, text_copy(service) };
	return condition;
}

static void decide(struct condition *condition, enum verdict verdict, const char *format, ...)
	PRINTF_LIKE(3);

static void decide(struct condition *condition, enum verdict verdict, const char *format, ...)
{
	condition->verdict = verdict;
	condition->message = TEXT_FROM_ARGUMENTS(format);
}

static bool is_in_state(const json_t *service, const char *state)
{
	return text_equal(json_get_text(service, "state"), state);
}

static bool is_usable(enum phase phase)
{
	return phase == PHASE_READY || phase == PHASE_SLEEPING;
}

static bool is_cron(const json_t *service)
{
	return text_equal(json_get_text(service, "type"), "cron");
}

static bool is_proven(const struct record *record)
{
	return record && record_is_proven(record);
}

static const char *reason_of(const json_t *stack)
{
	const char *reason = json_get_text(stack, "reason");

	return reason ? reason : json_get_text(stack, "phase");
}

/* Neither an action nor a service has failed, but something that they need, such as the disk. */
static bool lacks_something(const json_t *stack, enum phase phase)
{
	return phase == PHASE_FAILED && !json_is_object(json_object_get(stack, "attempt")) &&
	       !json_get_text(stack, "culprit");
}

/* Whether the stack has reached the release that it is to run. */
static void add_deploy(const json_t *stack, enum phase phase, const struct background *background,
		       struct conditions *conditions)
{
	struct condition *deploy = add(conditions, EVENT_FAILED, NULL);
	bool shows_update = background->update_failed && !lacks_something(stack, phase);

	if (is_usable(phase))
		decide(deploy, VERDICT_WELL, "the stack is ready");
	if (phase != PHASE_FAILED || (is_proven(background->record) && !shows_update))
		return;
	if (background->untried_commit)
		decide(deploy, VERDICT_TROUBLE,
		       "%.7s was not tried, since the same release has failed before ('paddock sync --retry' tries it): %s",
		       background->untried_commit, reason_of(stack));
	else
		decide(deploy, VERDICT_TROUBLE, "%s", reason_of(stack));
	deploy->culprit = text_copy(json_get_text(stack, "culprit"));
}

static void add_hold(const json_t *stack, enum phase phase, struct conditions *conditions)
{
	struct condition *held = add(conditions, EVENT_HELD, NULL);

	if (phase == PHASE_HELD)
		decide(held, VERDICT_TROUBLE, "its removal is held: %s", reason_of(stack));
	else if (is_usable(phase))
		decide(held, VERDICT_WELL, "the stack is declared again, and stays");
}

/* A repair or a rollback has failed. */
static bool has_failed_upkeep(const struct record *record)
{
	return is_proven(record) && record->state != RECORD_READY && record->reason;
}

static void blame_upkeep(struct condition *condition, const struct record *record)
{
	if (record_is_rolling_back(record))
		decide(condition, VERDICT_TROUBLE, "the rollback to %.7s failed: %s",
		       record->release->revision, record->reason);
	else
		decide(condition, VERDICT_TROUBLE, "%s", record->reason);
	condition->culprit = text_copy(record->culprit);
}

/* Such a failure belongs to add_crashes(), so that it is one trouble with the service's crashes. */
static bool blames_a_service(const json_t *stack, const struct record *record)
{
	const json_t *services = json_object_get(stack, "services");

	json_each (service, services)
		if (!is_cron(service) &&
		    text_equal(json_get_text(service, "name"), record->culprit))
			return true;
	return false;
}

static void add_upkeep(const json_t *stack, enum phase phase, const struct record *record,
		       struct conditions *conditions)
{
	struct condition *upkeep = add(conditions, EVENT_FAILED, NULL);

	upkeep->of_upkeep = true;
	if (!is_proven(record))
		return;
	if (lacks_something(stack, phase))
		decide(upkeep, VERDICT_TROUBLE, "%s", reason_of(stack));
	else if (has_failed_upkeep(record) && !blames_a_service(stack, record))
		blame_upkeep(upkeep, record);
	else if (record->state == RECORD_READY && (is_usable(phase) || phase == PHASE_FAILED))
		decide(upkeep, VERDICT_WELL, "the stack runs again");
}

/* During a deploy and its rollback, what crashes may be the release that has failed. */
static bool runs_proven_release(const struct background *background)
{
	return is_proven(background->record) && background->record->state != RECORD_ROLLING_BACK &&
	       !background->stale;
}

/* A sleeping stack's services show nothing of how they will do when it wakes. */
static bool is_up(const json_t *service, enum phase phase)
{
	return phase != PHASE_PROVISIONING && phase != PHASE_SLEEPING &&
	       (is_in_state(service, "running") || is_in_state(service, "done"));
}

static void add_crashes(const json_t *service, enum phase phase,
			const struct background *background, struct conditions *conditions)
{
	const struct record *record = background->record;
	const char *name = json_get_text(service, "name");
	struct condition *crashes = add(conditions, EVENT_FAILED, name);
	owned(char) trouble = service_status_trouble(service);

	crashes->of_upkeep = true;
	if (has_failed_upkeep(record) && text_equal(record->culprit, name))
		blame_upkeep(crashes, record);
	else if (runs_proven_release(background) && is_in_state(service, "crash-looping"))
		decide(crashes, VERDICT_TROUBLE, "%s", trouble);
	else if (record && record->state == RECORD_READY && is_up(service, phase))
		decide(crashes, VERDICT_WELL, "service '%s' runs again", name);
}

static void add_health(const json_t *service, enum phase phase, struct conditions *conditions)
{
	const char *name = json_get_text(service, "name");
	struct condition *health = add(conditions, EVENT_UNHEALTHY, name);

	if (is_in_state(service, "unhealthy"))
		decide(health, VERDICT_TROUBLE, "service '%s' fails its health check: %s", name,
		       json_get_text(service, "reason"));
	else if (is_up(service, phase))
		decide(health, VERDICT_WELL, "service '%s' is healthy again", name);
}

static void add_last_run(const json_t *service, struct conditions *conditions)
{
	const json_t *last_run = json_object_get(service, "last_run");
	const char *name = json_get_text(service, "name");
	const char *result = json_get_text(last_run, "result");
	int64_t exit_status = json_get_number(last_run, "exit_status");
	struct condition *run = add(conditions, EVENT_RUN_FAILED, name);

	run->failed_runs = json_get_number(service, "failed_runs");
	if (!result)
		return;
	if (text_equal(result, "ok"))
		decide(run, VERDICT_WELL, "a run of '%s' has succeeded again", name);
	else if (text_equal(result, "timeout"))
		decide(run, VERDICT_TROUBLE, "a run of '%s' timed out", name);
	else if (text_equal(result, "interrupted"))
		decide(run, VERDICT_TROUBLE, "a run of '%s' was interrupted", name);
	else if (exit_status)
		decide(run, VERDICT_TROUBLE, "a run of '%s' failed with exit status %" PRId64, name,
		       exit_status);
	else
		decide(run, VERDICT_TROUBLE, "a run of '%s' failed", name);
}

void conditions_of_stack(const json_t *stack, const struct background *background,
			 struct conditions *conditions)
{
	const json_t *services = json_object_get(stack, "services");
	enum phase phase = PHASE_REMOVED;

	if (stack && !phase_from_name(json_get_text(stack, "phase"), &phase))
		return;
	if (phase == PHASE_REMOVED || phase == PHASE_DESTROYING || phase == PHASE_EXPIRED) {
		conditions->complete = true;
		return;
	}
	/* In another phase, a rollback may still bring a service back. */
	conditions->complete = is_usable(phase);
	add_deploy(stack, phase, background, conditions);
	add_upkeep(stack, phase, background->record, conditions);
	add_hold(stack, phase, conditions);
	json_each (service, services) {
		if (is_cron(service)) {
			add_last_run(service, conditions);
		} else {
			add_crashes(service, phase, background, conditions);
			add_health(service, phase, conditions);
		}
	}
}

void conditions_of_specs(const struct problems *problems, struct conditions *conditions)
{
	struct condition *valid = add(conditions, EVENT_FAILED, NULL);
	const struct problem *first = problems->items;

	if (problems->count == 0) {
		decide(valid, VERDICT_WELL, "every spec is valid again");
		return;
	}

	owned(char) more = problems->count > 1 ?
				   text_format(" (and %zu more)", problems->count - 1) :
				   text_copy("");

	decide(valid, VERDICT_TROUBLE, "invalid spec: %s:%u:%u: %s%s", first->file, first->line,
	       first->column, first->message, more);
}

void conditions_release(struct conditions *conditions)
{
	list_each (condition, conditions) {
		free(condition->service);
		free(condition->message);
		free(condition->culprit);
	}
	free(conditions->items);
	*conditions = (struct conditions){ 0 };
}
