#include "model/action.h"

#include "base/text.h"

void restriction_release(struct restriction *restriction)
{
	release_free(restriction->release);
	release_free(restriction->fallback);
	strings_release(&restriction->images);
	free(restriction->suspended);
	*restriction = (struct restriction){ 0 };
}

struct action *action_new(enum action_kind kind, const char *stack, const char *actor,
			  const char *source)
{
	struct action *action = xalloc(sizeof(*action));

	action->kind = kind;
	action->record_only = action_kind_traits(kind)->recording == RECORDED_AS_ONE_COMMIT;
	action->stack = text_copy(stack);
	action->actor = text_copy(actor);
	action->source = text_copy(source);
	return action;
}

void action_free(struct action *action)
{
	if (!action)
		return;
	free(action->stack);
	free(action->why);
	free(action->actor);
	free(action->source);
	release_free(action->release);
	free(action->obstacle);
	free(action->secret);
	free(action->predecessor);
	free(action->successor);
	restriction_release(&action->restriction);
	strings_release(&action->state.directories);
	strings_release(&action->unused_snapshots);
	strings_release(&action->unused_checkpoints);
	free(action->checkpoint_name);
	free(action->restored);
	free(action->copy);
	free(action->service);
	checkpoint_release(&action->allotment.checkpoint);
	free(action->allotment.fork_copy);
	free(action->allotment.snapshot);
	pairs_release(&action->allotment.images);
	clone_release(&action->allotment.clone);
	free(action->allotment.incarnation);
	ports_release(&action->allotment.ports);
	free(action);
}

const struct action_traits *action_traits(const struct action *action)
{
	return action_verb_traits(action->kind, action->verb);
}

bool action_is_stop(const struct action *action)
{
	const struct action_traits *traits = action_traits(action);

	/* A stop may run before its start is on the trail. So may an action that writes none. */
	return traits->urgent || (traits->unrecorded != UNRECORDED_NOTHING &&
				  traits->recording != RECORDED_IF_NOTABLE);
}
