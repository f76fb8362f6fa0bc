/* The routes that take, list and delete checkpoints, and those that give a stack other files. */
#include "base/clock.h"
#include "base/text.h"
#include "routes/continuation.h"
#include "routes/handlers.h"
#include "scheduler/data_preconditions.h"
#include "scheduler/preconditions.h"

int get_checkpoints(const struct call *call, struct error *err)
{
	const struct record *record = NULL;

	if (ledger_require_record(call->parts->ledger, call->parameter, &record, err) < 0)
		return -1;
	reply_result(&call->reply,
		     json_pack("{so}", "checkpoints", checkpoints_report(&record->checkpoints)));
	return 0;
}

/* Makes the action, for the checkpoint that the body names. */
static int read_action(const struct call *call, enum action_kind kind, bool needs_name,
		       struct action **out, struct error *err)
{
	const char *name = NULL;

	if ((needs_name ? json_need_text : json_allow_text)(call->body, "name", &name, err) < 0 ||
	    (name && checkpoint_check_name(name, err) < 0))
		return -1;
	*out = action_new(kind, call->parameter, call->actor, NULL);
	(*out)->checkpoint_name = text_copy(name);
	return 0;
}

int post_checkpoint(const struct call *call, struct error *err)
{
	struct action *action = NULL;

	if (read_action(call, ACTION_CHECKPOINT, false, &action, err) < 0)
		return -1;
	scheduler_submit(call->parts->scheduler, action, call->reply);
	return 0;
}

int delete_checkpoint(const struct call *call, struct error *err)
{
	struct action *action = NULL;

	if (read_action(call, ACTION_CHECKPOINT, true, &action, err) < 0)
		return -1;
	action->deletes_checkpoint = true;
	action->why = text_format("deleting %s", action->checkpoint_name);
	scheduler_submit(call->parts->scheduler, action, call->reply);
	return 0;
}

int post_restore(const struct call *call, struct error *err)
{
	const struct continued_call continued = call_continued(call);
	struct action *action = NULL;

	if (read_action(call, ACTION_RESTORE, true, &action, err) < 0)
		return -1;
	action->why = text_format("to checkpoint %s", action->checkpoint_name);
	scheduler_submit(call->parts->scheduler, action,
			 continue_with(&continued, answer_when_settled));
	return 0;
}

static void submit(const struct continued_call *call, enum action_kind kind, const char *stack,
		   const char *why, struct reply reply)
{
	struct action *action = action_new(kind, stack, call->caller->actor, NULL);

	action->why = text_copy(why);
	scheduler_submit(call->parts->scheduler, action, reply);
}

static void reset(const struct continued_call *call, const json_t *snapshot UNUSED)
{
	scoped(error) err = { 0 };

	/* The name may be another's by now. */
	if (caller_check(call->parts, call->caller, ACCESS_DEVELOPER, call->stack, &err) < 0)
		reply_error(&call->reply, &err);
	else
		submit(call, ACTION_RESET, call->stack, "on request",
		       continue_with(call, answer_when_settled));
}

/*
 * A snapshot pauses the parent and takes room, so only an administrator can have one at any time.
 * Anyone else gets the one that a new child would get.
 */
static bool needs_snapshot(const struct call *call, const struct record *parent)
{
	const struct state_choice *state = &parent->release->spec->children.state;

	if (state_choice_is_empty(state))
		return false;
	return call->caller->admin || !snapshots_fresh(&parent->snapshots, state, clock_now());
}

int post_reset(const struct call *call, struct error *err)
{
	const struct continued_call continued = call_continued(call);
	const struct ledger *ledger = call->parts->ledger;
	const struct record *record = NULL, *parent = NULL;

	if (require_running_record(ledger, call->parameter, &record, err) < 0 ||
	    require_child(record, "reset", err) < 0 ||
	    ledger_require_record(ledger, record->release->spec->parent, &parent, err) < 0)
		return -1;

	owned(char) why = text_format("for the reset of its child '%s'", record->name);

	if (needs_snapshot(call, parent))
		submit(&continued, ACTION_SNAPSHOT, parent->name, why,
		       continue_with(&continued, reset));
	else
		reset(&continued, NULL);
	return 0;
}

int post_migrate(const struct call *call, struct error *err)
{
	const struct continued_call continued = call_continued(call);

	if (storage_require_pool(node_prefers_pool(call->parts->node), err) < 0)
		return -1;
	submit(&continued, ACTION_MIGRATE, call->parameter, "into the pool", call->reply);
	return 0;
}
