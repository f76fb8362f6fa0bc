#include "plan/admission.h"

#include <string.h>

#include "base/text.h"
#include "plan/ending.h"
#include "plan/heritage.h"
#include "plan/room.h"

/* The stacks that want room, and the room that is taken, counting those admitted so far. */
struct line {
	struct subjects suspended, unstarted;
	struct room room;
	uint64_t last_turn;
};

static void line_release(struct line *line)
{
	subjects_release(&line->suspended);
	subjects_release(&line->unstarted);
	room_release(&line->room);
}

/* Those who have waited come first. Among newcomers, parents do, and slice 2 before slice 10. */
static int compare_turns(const void *left, const void *right)
{
	const struct subject *a = left, *b = right;
	uint64_t turn_a = a->record ? a->record->queue_position : UINT64_MAX;
	uint64_t turn_b = b->record ? b->record->queue_position : UINT64_MAX;
	bool child_a = a->wanted->spec->parent, child_b = b->wanted->spec->parent;

	if (turn_a != turn_b)
		return turn_a < turn_b ? -1 : 1;
	return child_a != child_b ? child_a - child_b : strverscmp(a->name, b->name);
}

static void form_line(const struct situation *situation, struct plan *plan, struct line *line)
{
	list_each (entry, situation->records) {
		const struct record *record = entry->value;

		if (record->suspended && record->restricting == RESTRICTING_NOTHING) {
			struct subject subject = subject_of(situation, plan, entry->key);

			if (ending_is_far(&subject) && !map_get(&plan->actions, entry->key))
				*list_add(&line->suspended) = subject;
		} else if (record_is_live(record)) {
			room_take(&line->room, record->release);
		}
		line->last_turn = MAX(line->last_turn, record->queue_position);
	}
	list_each (entry, &situation->desired->releases) {
		struct subject subject = subject_of(situation, plan, entry->key);

		if (!subject.record || subject.record->state == RECORD_WAITING)
			*list_add(&line->unstarted) = subject;
	}
	if (line->suspended.count > 1)
		qsort(line->suspended.items, line->suspended.count, sizeof(struct subject),
		      room_compare_claims);
	if (line->unstarted.count > 1)
		qsort(line->unstarted.items, line->unstarted.count, sizeof(struct subject),
		      compare_turns);
}

static void readmit(struct line *line, const struct subject *subject)
{
	const struct record *record = subject->record;
	owned(char) lack = room_lack(&line->room, subject->situation, record->release,
				     room_max_of(subject->situation, record));

	if (lack)
		return;
	room_take(&line->room, record->release);
	follow_record(subject, ACTION_ADMIT, "there is room for it again");
}

static void await_snapshot(const struct subject *child, const struct subject *parent)
{
	const struct snapshots *snapshots = &parent->record->snapshots;

	if (!map_get(&parent->plan->actions, parent->name) &&
	    parent->record->restricting == RESTRICTING_NOTHING &&
	    back_off_is_over(parent, snapshots->retry_at)) {
		struct action *action = follow_record(parent, ACTION_SNAPSHOT, "for its child '%s'",
						      child->name);

		state_choice_copy(&action->state, &child->wanted->terms.state);
	}
	if (snapshots->failure)
		defer(child, "cannot take a snapshot of '%s': %s", parent->name, snapshots->failure)
			->blocked = true;
	else
		defer(child, "it needs a snapshot of '%s'", parent->name);
}

/* Lets a child's provision stand if its parent can give it what it starts from. */
static void descend(const struct subject *child, struct action *provision)
{
	const struct state_choice *state = &child->wanted->terms.state;
	struct subject parent = subject_of(child->situation, child->plan,
					   child->wanted->spec->parent);

	/* A request may hold the name that the parent is declared under. */
	if (!ending_is_far(&parent) || parent.record->suspended ||
	    parent.record->release->terms.origin.kind != ORIGIN_MAIN) {
		defer(child, "its parent '%s' is not running", parent.name);
		return;
	}
	if (state_choice_is_empty(state))
		return;

	const struct record *record = parent.record;
	const struct snapshot *snapshot = snapshots_fresh(&record->snapshots, state,
							  child->situation->now);

	if (snapshot)
		clone_copy(&provision->allotment.clone,
			   &(struct clone){ snapshot->id, record->incarnation, record->uid,
					    snapshot->taken_at });
	else if (record->state == RECORD_READY)
		await_snapshot(child, &parent);
	else
		defer(child, "its parent '%s' is not ready", parent.name);
}

/* A stack must not start empty while the data that it was meant to have is thrown away. */
static void await_explanation(const struct subject *subject)
{
	owned(char) doubt = heritage_doubt_of_newcomer(subject);

	if (doubt)
		defer(subject, "%s", doubt)->blocked = true;
}

/* Lets a provision take over the data of a stack that is gone, once that one has stopped. */
static void inherit(const struct subject *subject, struct action *provision)
{
	const struct entry *entry = heritage_predecessor(subject->situation, subject->wanted);

	if (!entry) {
		await_explanation(subject);
		return;
	}

	const struct record *predecessor = entry->value;
	struct subject giver = subject_of(subject->situation, subject->plan, entry->key);

	if (heritage_heir(&giver) != subject->wanted)
		return;
	provision->predecessor = text_copy(entry->key);
	text_move(&provision->why,
		  text_format("%s, with the data of '%s'", provision->why, predecessor->name));
	if (!record_is_removed(predecessor))
		defer(subject, "'%s' must stop first", predecessor->name);
}

/* A child of a parent that is not there must not take the room that the parent needs. */
static bool needs_room(const struct subject *subject)
{
	const char *parent = subject->wanted->spec->parent;
	const struct record *record = parent ? map_get(subject->situation->records, parent) : NULL;

	return !parent || (record && record_is_live(record) && !record->suspended);
}

static void admit(struct line *line, const struct subject *subject)
{
	size_t max = subject->wanted->terms.max ? subject->wanted->terms.max : ROOM_UNLIMITED;
	owned(char) lack = needs_room(subject) ? room_lack(&line->room, subject->situation,
							   subject->wanted, max) :
						 NULL;
	struct action *action = follow_commit(subject, ACTION_PROVISION, "declared in %s",
					      subject->wanted->file);

	action->release = release_ref(subject->wanted);
	if (!lack) {
		if (needs_room(subject))
			room_take(&line->room, subject->wanted);
		action->allotment.queue_position = ++line->last_turn;
		if (subject->wanted->spec->parent)
			descend(subject, action);
		else
			inherit(subject, action);
		return;
	}
	defer(subject, "%s", lack);
	if (subject->record)
		return;
	/* Its place in the line is recorded, so that it holds over a restart. */
	action = follow_commit(subject, ACTION_WAIT, "%s", lack);
	action->release = release_ref(subject->wanted);
	action->allotment.queue_position = ++line->last_turn;
}

void admission_plan(const struct situation *situation, struct plan *plan)
{
	scoped(line) line = { 0 };

	if (!situation->desired)
		return;
	form_line(situation, plan, &line);
	/* Those that were stopped come before newcomers, but no temporary one before a lasting one.
	 */
	bool lasting_first = line.suspended.count > 0;

	list_each (subject, &line.suspended)
		if (stack_is_lasting(subject->record->release->spec))
			readmit(&line, subject);
	list_each (subject, &line.unstarted)
		if (lasting_first && stack_is_lasting(subject->wanted->spec))
			admit(&line, subject);
	list_each (subject, &line.suspended)
		if (!stack_is_lasting(subject->record->release->spec))
			readmit(&line, subject);
	list_each (subject, &line.unstarted)
		if (!lasting_first || !stack_is_lasting(subject->wanted->spec))
			admit(&line, subject);
}

static bool is_in_use(const struct subject *parent, const struct snapshot *snapshot)
{
	list_each (entry, parent->situation->records) {
		const struct record *record = entry->value;

		if (record_is_live(record) && text_equal(record->clone.snapshot, snapshot->id))
			return true;
	}
	return false;
}

void admission_plan_cleanup(const struct subject *subject)
{
	const struct snapshots *snapshots = &subject->record->snapshots;
	scoped(strings) unused = { 0 };

	list_each (snapshot, snapshots) {
		bool newest = snapshot == &snapshots->items[snapshots->count - 1];

		if (!is_in_use(subject, snapshot) &&
		    (!newest || has_come(subject, snapshot->taken_at + SNAPSHOT_FRESH_S)))
			strings_add(&unused, snapshot->id);
	}
	if (unused.count > 0)
		strings_extend(&follow_record(subject, ACTION_SWEEP,
					      "%zu snapshot%s no longer used", unused.count,
					      plural(unused.count))
					->unused_snapshots,
			       &unused);
}
