#include "notify/conditions.h"

#include <inttypes.h>

#include "base/text.h"
#include "model/lifecycle.h"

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

/* A failed action has an `attempt`, and is news even if its culprit is unhealthy too. */
static bool fails_only_for_health(const json_t *stack)
{
	const json_t *services = json_object_get(stack, "services");

	if (json_is_object(json_object_get(stack, "attempt")))
		return false;
	json_each (service, services)
		if (is_in_state(service, "unhealthy") &&
		    text_equal(json_get_text(service, "name"), json_get_text(stack, "culprit")))
			return true;
	return false;
}

static bool is_usable(enum phase phase)
{
	return phase == PHASE_READY || phase == PHASE_SLEEPING;
}

static void add_phase(const json_t *stack, enum phase phase, struct conditions *conditions)
{
	const char *given = json_get_text(stack, "reason");
	const char *reason = given ? given : phase_name(phase);
	struct condition *failed = add(conditions, EVENT_FAILED, NULL);

	if (phase == PHASE_FAILED && !fails_only_for_health(stack)) {
		decide(failed, VERDICT_TROUBLE, "%s", reason);
		failed->culprit = text_copy(json_get_text(stack, "culprit"));
	} else if (is_usable(phase)) {
		decide(failed, VERDICT_WELL, "the stack is ready");
	}

	struct condition *held = add(conditions, EVENT_HELD, NULL);

	if (phase == PHASE_HELD)
		decide(held, VERDICT_TROUBLE, "its removal is held: %s", reason);
	else if (is_usable(phase))
		decide(held, VERDICT_WELL, "the stack is declared again, and stays");
}

static void add_health(const json_t *service, enum phase phase, struct conditions *conditions)
{
	const char *name = json_get_text(service, "name");
	struct condition *health = add(conditions, EVENT_UNHEALTHY, name);

	if (is_in_state(service, "unhealthy"))
		decide(health, VERDICT_TROUBLE, "service '%s' fails its health check: %s", name,
		       json_get_text(service, "reason"));
	else if (phase == PHASE_SLEEPING ||
		 (phase != PHASE_PROVISIONING && is_in_state(service, "running")))
		decide(health, VERDICT_WELL, "service '%s' is healthy again", name);
}

static void add_last_run(const json_t *service, struct conditions *conditions)
{
	const json_t *last_run = json_object_get(service, "last_run");
	const char *name = json_get_text(service, "name");
	const char *result = json_get_text(last_run, "result");
	int64_t exit_status = json_get_number(last_run, "exit_status");
	struct condition *run = add(conditions, EVENT_RUN_FAILED, name);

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

void conditions_of_stack(const json_t *stack, struct conditions *conditions)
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
	add_phase(stack, phase, conditions);
	json_each (service, services)
		if (text_equal(json_get_text(service, "type"), "cron"))
			add_last_run(service, conditions);
		else
			add_health(service, phase, conditions);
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
