#include "plan/subject.h"

#include "base/text.h"

void subjects_release(struct subjects *subjects)
{
	free(subjects->items);
}

struct subject subject_of(const struct situation *situation, struct plan *plan, const char *name)
{
	bool retried = situation->retried && strings_contain(situation->retried, name);
	bool hurried = situation->hurried && strings_contain(situation->hurried, name);

	return (struct subject){
		.situation = situation,
		.plan = plan,
		.name = name,
		.record = map_get(situation->records, name),
		.wanted = situation_wanted(situation, name),
		.hurried = hurried || retried,
		.retried = retried,
	};
}

/* Takes the action and the reason. */
static struct action *add(const struct subject *subject, struct action *action, char *why)
{
	action->why = why;
	action->retry = subject->retried;
	map_put(&subject->plan->actions, subject->name, action);
	return action;
}

struct action *follow_commit(const struct subject *subject, enum action_kind kind,
			     const char *format, ...)
{
	const struct desired *desired = subject->situation->desired;
	const struct release *wanted = subject->wanted;
	bool elsewhere = wanted && wanted->terms.origin.kind != ORIGIN_MAIN;
	struct action *action = elsewhere ?
					action_new(kind, subject->name, wanted->terms.origin.actor,
						   wanted->revision) :
					action_new(kind, subject->name, desired->actor,
						   desired->revision);

	return add(subject, action, TEXT_FROM_ARGUMENTS(format));
}

struct action *follow_record(const struct subject *subject, enum action_kind kind,
			     const char *format, ...)
{
	const char *source = subject->record ? subject->record->release->revision : NULL;

	return add(subject, action_new(kind, subject->name, ACTOR_PADDOCK, source),
		   TEXT_FROM_ARGUMENTS(format));
}

struct action *defer(const struct subject *subject, const char *format, ...)
{
	struct action *action = map_remove(&subject->plan->actions, subject->name);

	action->obstacle = TEXT_FROM_ARGUMENTS(format);
	action_free(map_put(&subject->plan->deferred, subject->name, action));
	return action;
}

bool has_come(const struct subject *subject, int64_t moment)
{
	if (moment <= subject->situation->now)
		return true;
	if (!subject->plan->wake_at || moment < subject->plan->wake_at)
		subject->plan->wake_at = moment;
	return false;
}

bool back_off_is_over(const struct subject *subject, int64_t retry_at)
{
	return subject->hurried || has_come(subject, retry_at);
}
