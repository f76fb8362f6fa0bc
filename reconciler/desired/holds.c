#include "desired/holds.h"

#include <string.h>

#include "base/text.h"
#include "git/ancestry.h"

/* The last commit that was acted on. */
#define FOLLOWED_REF "refs/paddock/followed"
#define PLACE_TOPIC "place"

bool holds_is_missing(const struct record *record, const struct desired *desired)
{
	const struct release *wanted = map_get(&desired->releases, record->name);

	return record_is_live(record) && record->release->terms.origin.kind == ORIGIN_MAIN &&
	       !record_is_ending(record) && !record->hold.reason &&
	       !(wanted && record_is_version_of(record, wanted));
}

static void hold_missing(struct tracker *tracker, const struct desired *desired, const char *reason)
{
	scoped(strings) missing = { 0 };

	list_each (entry, ledger_records(tracker->ledger))
		if (holds_is_missing(entry->value, desired))
			strings_add(&missing, entry->key);
	list_each (name, &missing) {
		owned(action) action = action_new(ACTION_HOLD, *name, ACTOR_PADDOCK,
						  desired->revision);

		action->why = text_copy(reason);
		ledger_enact(tracker->ledger, action);
	}
}

/* Why the commit does not follow from the last one, for the caller to free; or NULL. */
static int find_break(const struct tracker *tracker, const char *place, const char *commit,
		      char **reason, struct error *err)
{
	const char *last_place = ledger_mark(tracker->ledger, PLACE_TOPIC);
	struct repo *repo = ledger_repo(tracker->ledger);
	owned(char) last = text_copy(tracker->main ? tracker->main->revision : NULL);
	bool follows = true;

	if (last_place && !text_equal(last_place, place)) {
		*reason = text_format("the specs are now read from %s, and were from %s", place,
				      last_place);
		return 0;
	}
	if ((!last && repo_get_ref(repo, FOLLOWED_REF, &last, err) < 0) ||
	    (last && repo_is_ancestor(repo, last, commit, &follows, err) < 0))
		return -1;
	if (!follows)
		*reason = text_format("history was rewritten: %.7s does not follow from %.7s",
				      commit, last);
	return 0;
}

int holds_check_succession(struct tracker *tracker, const struct desired *desired,
			   struct error *err)
{
	owned(char) place = text_format("'%s' on branch %s of %s", tracker->setup->config->path,
					tracker->setup->settings.branch,
					tracker->setup->remote.shown_url);
	owned(action) note = action_new(ACTION_FOLLOW, NULL, ACTOR_PADDOCK, desired->revision);
	scoped(error) unrecorded = { 0 };

	if (find_break(tracker, place, desired->revision, &note->why, err) < 0)
		return -1;
	ledger_set_mark(tracker->ledger, PLACE_TOPIC, place);
	if (note->why) {
		ledger_enact(tracker->ledger, note);
		hold_missing(tracker, desired, note->why);
	}
	/* The ref moves only once the holds are durable; if it stays, a restart places them again.
	 */
	if (ledger_flush(tracker->ledger, &unrecorded) == 0)
		repo_set_ref(ledger_repo(tracker->ledger), FOLLOWED_REF, desired->revision,
			     &unrecorded);
	return 0;
}

static int check_revision(const struct desired *desired, const char *revision, struct error *err)
{
	if (!desired)
		return error_set(err, FAULT_PASSING,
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

int holds_confirm(struct tracker *tracker, const struct strings *stacks, const char *revision,
		  const char *actor, struct error *err)
{
	if (check_revision(tracker->desired, revision, err) < 0)
		return -1;
	list_each (name, stacks) {
		const struct record *record = NULL;

		if (ledger_require_record(tracker->ledger, *name, &record, err) < 0)
			return -1;
		if (!record->hold.reason)
			return error_set(err, FAULT_INPUT, "stack '%s' is not held", *name);
	}
	list_each (name, stacks) {
		owned(action) action = action_new(ACTION_CONFIRM, *name, actor,
						  tracker->desired->revision);

		action->why = text_format("its removal at %.7s is confirmed", action->source);
		ledger_enact(tracker->ledger, action);
	}
	loop_wake(tracker->loop);
	return 0;
}
