#include "plan/plan.h"

void plan_release(struct plan *plan)
{
	map_release_with(&plan->actions, action_free);
	map_release_with(&plan->deferred, action_free);
	plan->wake_at = 0;
}
