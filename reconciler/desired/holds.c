#include "desired/holds.h"

#include <string.h>

#include "base/text.h"

/* The last commit that was acted on. */
#define FOLLOWED_REF "refs/paddock/followed"
/* The ledger's mark that tells the repository, branch and directory of that commit's specs. */
#define PLACE_TOPIC "place"

static bool is_missing(const struct record *record, const struct desired *desired)
{
	const struct release *wanted = map_get(&desired->releases, record->name);

	return record_is_live(record) && record->release->terms.origin.kind == ORIGIN_MAIN &&
	       !record_is_ending(record) && !record->hold.reason &&
	       !(wanted && record_is_version_of(record, wanted));
}

static void hold_missing(struct ledger *ledger, const struct desired *desired, const char *reason)
{
	scoped(strings) missing = { 0 };

	list_each (entry, ledger_records(ledger))
		if (is_missing(entry->value, desired))
			strings_add(&missing, entry->key);
	list_each (name, &missing) {
		owned(action) action = action_new(ACTION_HOLD, *name, ACTOR_PADDOCK,
						  desired->revision);

		action->why = text_copy(reason);
		ledger_apply(ledger, action);
	}
}

static char *describe_place(const struct setup *setup)
{
	return text_format("'%s' on branch %s of %s", setup->config->path, setup->settings.branch,
			   setup->remote.shown_url);
}

static bool place_has_changed(const struct ledger *ledger, const char *place)
{
	return ledger_mark(ledger, PLACE_TOPIC) &&
	       !text_equal(ledger_mark(ledger, PLACE_TOPIC), place);
}

static char *describe_rewrite(const struct desired *next, const char *ancestor)
{
	return text_format("history was rewritten: %.7s does not follow from %.7s", next->revision,
			   ancestor);
}

int holds_find_ancestor(const struct tracker_context *context, const struct desired *main,
			char **ancestor, struct error *err)
{
	owned(char) place = describe_place(context->setup);

	*ancestor = NULL;
	if (place_has_changed(context->ledger, place))
		return 0;
	if (!main)
		return repo_get_ref(ledger_repo(context->ledger), FOLLOWED_REF, ancestor, err);
	*ancestor = text_copy(main->revision);
	return 0;
}

void holds_place(const struct tracker_context *context, const struct desired *next,
		 const char *ancestor, bool follows)
{
	struct ledger *ledger = context->ledger;
	owned(char) place = describe_place(context->setup);
	owned(action) note = action_new(ACTION_FOLLOW, NULL, ACTOR_PADDOCK, next->revision);
	scoped(error) unrecorded = { 0 };

	if (place_has_changed(ledger, place))
		note->why = text_format("the specs are now read from %s, and were from %s", place,
					ledger_mark(ledger, PLACE_TOPIC));
	else if (ancestor && !follows)
		note->why = describe_rewrite(next, ancestor);
	ledger_set_mark(ledger, PLACE_TOPIC, place);
	if (note->why) {
		ledger_apply(ledger, note);
		hold_missing(ledger, next, note->why);
	}
	/* The ref moves only once the holds are durable, so a restart would place them again. */
	if (ledger_flush(ledger, &unrecorded) == 0)
		repo_set_ref(ledger_repo(ledger), FOLLOWED_REF, next->revision, &unrecorded);
}

void holds_preview(const struct ledger *ledger, const struct desired *next, const char *ancestor,
		   bool follows, struct map *records)
{
	list_each (entry, ledger_records(ledger)) {
		struct record *copy = record_copy(entry->value);

		if (ancestor && !follows && is_missing(copy, next))
			copy->hold.reason = describe_rewrite(next, ancestor);
		map_put(records, entry->key, copy);
	}
}

static int check_revision(const struct desired *desired, const char *revision, struct error *err)
{
	if (!desired)
		return error_set(err, FAULT_TRANSIENT,
				 "nothing can be confirmed until the repository has been read");
	if (desired->problems.count > 0) {
		error_set(err, FAULT_INPUT, "nothing is removed while a spec is invalid");
		return error_hint(err, "'paddock status' shows which");
	}
	if (revision && (strlen(revision) < 4 || !text_after(desired->revision, revision))) {
		error_set(err, FAULT_INPUT, "the branch is at %.7s, not at %s", desired->revision,
			  revision);
		return error_hint(err, "look at 'paddock plan' again");
	}
	return 0;
}

int holds_confirm(const struct tracker_context *context, const struct desired *desired,
		  const struct strings *stacks, const char *revision, const char *actor,
		  struct error *err)
{
	if (check_revision(desired, revision, err) < 0)
		return -1;
	list_each (name, stacks) {
		const struct record *record = NULL;

		if (ledger_require_record(context->ledger, *name, &record, err) < 0)
			return -1;
		if (!record->hold.reason)
			return error_set(err, FAULT_INPUT, "stack '%s' is not held", *name);
	}
	list_each (name, stacks) {
		owned(action) action = action_new(ACTION_CONFIRM, *name, actor, desired->revision);

		action->why = text_format("its removal at %.7s is confirmed", action->source);
		ledger_apply(context->ledger, action);
	}
	loop_wake(context->loop);
	return 0;
}
