#include "plan/stack_view.h"

#include "base/text.h"

void stack_views_release(struct stack_views *views)
{
	free(views->items);
}

struct stack_view stack_view_of(const struct situation *situation, struct plan *plan,
				const char *name)
{
	bool retried = situation->retried && strings_contain(situation->retried, name);
	bool refreshed = situation->refreshed && strings_contain(situation->refreshed, name);
	bool hurried = situation->hurried && strings_contain(situation->hurried, name);

	return (struct stack_view){
		.situation = situation,
		.plan = plan,
		.name = name,
		.record = map_get(situation->records, name),
		.wanted = situation_wanted(situation, name),
		.hurried = hurried || retried || refreshed,
		.retried = retried || refreshed,
		.only_refreshed = refreshed && !retried,
	};
}

/* Takes the action and the reason. */
static struct action *add(const struct stack_view *view, struct action *action, char *why)
{
	action->why = why;
	action->retry = view->retried && !view->only_refreshed;
	action->repeats_failed = view->only_refreshed;
	map_put(&view->plan->actions, view->name, action);
	return action;
}

struct action *add_commit_action(const struct stack_view *view, enum action_kind kind,
				 const char *format, ...)
{
	const struct desired *desired = view->situation->desired;
	const struct release *wanted = view->wanted;
	bool elsewhere = wanted && wanted->terms.origin.kind != ORIGIN_MAIN;
	struct action *action = elsewhere ? action_new(kind, view->name, wanted->terms.origin.actor,
						       wanted->revision) :
					    action_new(kind, view->name, desired->actor,
						       desired->revision);

	return add(view, action, TEXT_FROM_ARGUMENTS(format));
}

struct action *add_record_action(const struct stack_view *view, enum action_kind kind,
				 const char *format, ...)
{
	const char *source = view->record ? view->record->release->revision : NULL;

	return add(view, action_new(kind, view->name, ACTOR_PADDOCK, source),
		   TEXT_FROM_ARGUMENTS(format));
}

struct action *defer_action(const struct stack_view *view, const char *format, ...)
{
	struct action *action = map_remove(&view->plan->actions, view->name);

	action->obstacle = TEXT_FROM_ARGUMENTS(format);
	action_free(map_put(&view->plan->deferred, view->name, action));
	return action;
}

void defer_until_resumed(const struct stack_view *view)
{
	defer_action(view, "paused until 'paddock resume %s'", view->name);
}

bool is_due(const struct stack_view *view, int64_t moment)
{
	if (moment <= view->situation->now)
		return true;
	if (!view->plan->wake_at || moment < view->plan->wake_at)
		view->plan->wake_at = moment;
	return false;
}

bool back_off_is_over(const struct stack_view *view, int64_t retry_at)
{
	return view->hurried || is_due(view, retry_at);
}
