#include "plan/sleep.h"

#include "base/text.h"
#include "spec/fields/quantity.h"

/* NULL unless the stack may sleep, and what is known of it is current. */
static const struct observed_stack *seen_of(const struct stack_view *view)
{
	const struct observed *observed = view->situation->observed;

	if (!view->record->release->spec->sleep_s || !observed ||
	    !observed_is_current(observed, view->name))
		return NULL;
	return map_get(&observed->stacks, view->name);
}

static bool is_awaited(const struct stack_view *view)
{
	return view->situation->awaited && strings_contain(view->situation->awaited, view->name);
}

bool sleep_plan_waking(const struct stack_view *view)
{
	const struct observed_stack *seen = seen_of(view);

	if (!seen || !seen->activity.asleep || !(seen->activity.in_use || is_awaited(view)))
		return false;
	if (back_off_is_over(view, view->record->retry_at))
		add_record_action(view, ACTION_WAKE, "it is in use again");
	return true;
}

static bool has_running_service(const struct stack *spec, const struct observed_stack *seen)
{
	list_each (instance, &seen->instances) {
		const struct service *service = stack_service(spec, instance->service);

		if (instance->role == ROLE_MAIN && instance->state != INSTANCE_STOPPED && service &&
		    service_keeps_running(service))
			return true;
	}
	return false;
}

/*
 * No event tells of the use of a stack that is awake, so `last_used` may be out of date. The
 * executor looks again, and if it finds that, it does nothing but cause a new observation.
 */
void sleep_plan_falling_asleep(const struct stack_view *view)
{
	const struct stack *spec = view->record->release->spec;
	const struct observed_stack *seen = seen_of(view);

	if (!seen || !seen->activity.last_used || is_awaited(view))
		return;
	if (seen->activity.asleep ?
		    !has_running_service(spec, seen) :
		    !is_due(view, activity_sleeps_at(&seen->activity, spec->sleep_s)))
		return;

	owned(char) idle = duration_format(spec->sleep_s);

	add_record_action(view, ACTION_SLEEP, "it has been idle for %s", idle);
}
