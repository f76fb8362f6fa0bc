#include "model/observed.h"

#include "base/text.h"

bool observed_is_current(const struct observed *observed, const char *stack)
{
	const struct observed_stack *seen = map_get(&observed->stacks, stack);

	return observed->known && !(seen && seen->stale);
}

/* A replica has two units while it overlaps, or while its old type's is still loaded. */
static int precedence(const struct instance *instance)
{
	if (instance->state == INSTANCE_STOPPED || instance->state == INSTANCE_FAILED)
		return 0;
	return instance->state == INSTANCE_RUNNING ? 2 : 1;
}

const struct instance *observed_instance(const struct observed *observed, const char *stack,
					 const char *service, unsigned replica,
					 enum instance_role role)
{
	const struct observed_stack *seen = map_get(&observed->stacks, stack);
	const struct instance *found = NULL;

	if (!seen)
		return NULL;
	list_each (instance, &seen->instances) {
		if (instance->role != role || instance->replica != replica ||
		    !text_equal(instance->service, service))
			continue;
		if (!found || precedence(instance) > precedence(found))
			found = instance;
	}
	return found;
}

struct activity observed_activity(const struct observed *observed, const char *stack)
{
	const struct observed_stack *seen = observed ? map_get(&observed->stacks, stack) : NULL;

	return seen ? seen->activity : (struct activity){ 0 };
}

struct cron_history observed_cron(const struct observed *observed, const char *stack,
				  const char *service)
{
	const struct observed_stack *seen = observed ? map_get(&observed->stacks, stack) : NULL;
	const struct cron_history *history = seen ? map_get(&seen->cron, service) : NULL;

	return history ? *history : (struct cron_history){ 0 };
}

void observed_stack_free(struct observed_stack *stack)
{
	if (!stack)
		return;
	list_each (instance, &stack->instances) {
		free(instance->service);
		free(instance->unit);
		free(instance->unhealthy_cause);
	}
	map_release_with(&stack->cron, free);
	free(stack->instances.items);
	free(stack);
}

void observed_release(struct observed *observed)
{
	map_release_with(&observed->stacks, observed_stack_free);
	observed->known = false;
}
