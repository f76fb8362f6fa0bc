#include "plan/admission.h"

#include <string.h>

#include "base/text.h"
#include "model/request.h"
#include "plan/removal.h"
#include "plan/room.h"
#include "plan/takeover.h"

/* The stacks that want room, and the room that is taken, counting those admitted so far. */
struct queue {
	struct stack_views suspended, unstarted;
	struct room room;
	uint64_t last_position;
};

static void queue_release(struct queue *queue)
{
	stack_views_release(&queue->suspended);
	stack_views_release(&queue->unstarted);
	room_release(&queue->room);
}

/*
 * A check comes first, since its run gives up its own stack to make room for it. Then come stacks
 * that have waited, then parents, and then slice 2 before slice 10.
 */
static int compare_queue_positions(const void *left, const void *right)
{
	const struct stack_view *a = left, *b = right;
	uint64_t position_a = a->record ? a->record->queue_position : UINT64_MAX;
	uint64_t position_b = b->record ? b->record->queue_position : UINT64_MAX;
	bool child_a = a->wanted->spec->parent, child_b = b->wanted->spec->parent;

	if (a->wanted->terms.is_check != b->wanted->terms.is_check)
		return a->wanted->terms.is_check ? -1 : 1;
	if (position_a != position_b)
		return position_a < position_b ? -1 : 1;
	return child_a != child_b ? child_a - child_b : strverscmp(a->name, b->name);
}

static void queue_fill(const struct situation *situation, struct plan *plan, struct queue *queue)
{
	list_each (entry, situation->records) {
		const struct record *record = entry->value;

		if (record->suspended && record->restricting == RESTRICTING_NOTHING) {
			struct stack_view view = stack_view_of(situation, plan, entry->key);

			if (removal_spares(&view) && !map_get(&plan->actions, entry->key))
				*list_add(&queue->suspended) = view;
		} else if (record_is_live(record)) {
			room_take(&queue->room, record->release);
		}
		queue->last_position = MAX(queue->last_position, record->queue_position);
	}
	list_each (entry, &situation->desired->releases) {
		struct stack_view view = stack_view_of(situation, plan, entry->key);

		if (!view.record || view.record->state == RECORD_WAITING)
			*list_add(&queue->unstarted) = view;
	}
	if (queue->suspended.count > 1)
		qsort(queue->suspended.items, queue->suspended.count, sizeof(struct stack_view),
		      room_compare_priority);
	if (queue->unstarted.count > 1)
		qsort(queue->unstarted.items, queue->unstarted.count, sizeof(struct stack_view),
		      compare_queue_positions);
}

static void readmit(struct queue *queue, const struct stack_view *view)
{
	const struct record *record = view->record;
	owned(char) lack = room_lack(&queue->room, view->situation, record->release,
				     room_max_of(view->situation, record));

	if (lack)
		return;
	room_take(&queue->room, record->release);
	add_record_action(view, ACTION_ADMIT, "there is room for it again");
}

static void await_snapshot(const struct stack_view *child, const struct stack_view *parent)
{
	const struct snapshots *snapshots = &parent->record->snapshots;

	if (!map_get(&parent->plan->actions, parent->name) &&
	    parent->record->restricting == RESTRICTING_NOTHING &&
	    back_off_is_over(parent, snapshots->retry_at)) {
		struct action *action = add_record_action(parent, ACTION_SNAPSHOT,
							  "for its child '%s'", child->name);

		state_choice_copy(&action->state, &child->wanted->terms.state);
	}
	if (snapshots->failure)
		defer_action(child, "cannot take a snapshot of '%s': %s", parent->name,
			     snapshots->failure)
			->blocked = true;
	else
		defer_action(child, "it needs a snapshot of '%s'", parent->name);
}

/* What the stack is to start from if it is a fork that has not been provisioned yet, or NULL. */
static const struct fork_source *fork_source_of(const struct stack_view *child)
{
	const struct map *requests = child->situation->requests;
	const struct stack_request *request = requests ? map_get(requests, child->name) : NULL;

	if (!request || !request->fork.copy ||
	    !text_equal(request->id, child->wanted->terms.origin.key))
		return NULL;
	return &request->fork;
}

/* Gives a child's provision its parent's snapshot, or defers it until there is one. */
static void plan_child(const struct stack_view *child, struct action *provision)
{
	const struct state_choice *state = &child->wanted->terms.state;
	const struct fork_source *fork = fork_source_of(child);
	struct stack_view parent = stack_view_of(child->situation, child->plan,
						 child->wanted->spec->parent);

	/* The stack under the parent's name may be a requested one, which is not the parent. */
	if (!removal_spares(&parent) || parent.record->suspended ||
	    parent.record->release->terms.origin.kind != ORIGIN_MAIN) {
		defer_action(child, "its parent '%s' is not running", parent.name);
		return;
	}
	if (fork) {
		provision->allotment.fork_copy = text_copy(fork->copy);
		clone_copy(&provision->allotment.clone, &fork->clone);
		pairs_extend(&provision->allotment.images, &fork->images);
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
					    snapshot->taken_at, snapshot->state });
	else if (record->state == RECORD_READY)
		await_snapshot(child, &parent);
	else
		defer_action(child, "its parent '%s' is not ready", parent.name);
}

/* A stack must not start empty while the data that it was meant to have is thrown away. */
static void defer_if_ambiguous(const struct stack_view *view)
{
	owned(char) ambiguity = takeover_ambiguity_of_new(view);

	if (ambiguity)
		defer_action(view, "%s", ambiguity)->blocked = true;
}

/* Lets a provision take over the data of a stack that is gone, once that one has stopped. */
static void plan_takeover(const struct stack_view *view, struct action *provision)
{
	const struct entry *entry = takeover_predecessor(view->situation, view->wanted);

	if (!entry) {
		defer_if_ambiguous(view);
		return;
	}

	const struct record *predecessor = entry->value;
	struct stack_view previous = stack_view_of(view->situation, view->plan, entry->key);

	if (takeover_successor(&previous) != view->wanted)
		return;
	provision->predecessor = text_copy(entry->key);
	text_move(&provision->why,
		  text_format("%s, with the data of '%s'", provision->why, predecessor->name));
	if (!record_is_removed(predecessor))
		defer_action(view, "'%s' must stop first", predecessor->name);
}

/* A child of a parent that is not there must not take the room that the parent needs. */
static bool needs_room(const struct stack_view *view)
{
	const char *parent = view->wanted->spec->parent;
	const struct record *record = parent ? map_get(view->situation->records, parent) : NULL;

	return !parent || (record && record_is_live(record) && !record->suspended);
}

static void admit(struct queue *queue, const struct stack_view *view)
{
	size_t max = view->wanted->terms.max ? view->wanted->terms.max : ROOM_UNLIMITED;
	owned(char) lack = needs_room(view) ?
				   room_lack(&queue->room, view->situation, view->wanted, max) :
				   NULL;
	struct action *action = add_commit_action(view, ACTION_PROVISION, "declared in %s",
						  view->wanted->file);

	action->release = release_ref(view->wanted);
	if (view->wanted->sources.obstacle) {
		defer_action(view, "%s", view->wanted->sources.obstacle);
		return;
	}
	if (!lack) {
		if (needs_room(view))
			room_take(&queue->room, view->wanted);
		action->allotment.queue_position = ++queue->last_position;
		if (view->wanted->spec->parent)
			plan_child(view, action);
		else
			plan_takeover(view, action);
		return;
	}
	defer_action(view, "%s", lack);
	if (view->record)
		return;
	/* Its place in the queue is recorded, so that it holds over a restart. */
	action = add_commit_action(view, ACTION_WAIT, "%s", lack);
	action->release = release_ref(view->wanted);
	action->allotment.queue_position = ++queue->last_position;
}

void admission_plan(const struct situation *situation, struct plan *plan)
{
	scoped(queue) queue = { 0 };

	if (!situation->desired)
		return;
	queue_fill(situation, plan, &queue);
	/* Suspended stacks come first, but a temporary one never before a lasting one. */
	bool lasting_first = queue.suspended.count > 0;

	list_each (view, &queue.suspended)
		if (stack_is_lasting(view->record->release->spec))
			readmit(&queue, view);
	list_each (view, &queue.unstarted)
		if (lasting_first && stack_is_lasting(view->wanted->spec))
			admit(&queue, view);
	list_each (view, &queue.suspended)
		if (!stack_is_lasting(view->record->release->spec))
			readmit(&queue, view);
	list_each (view, &queue.unstarted)
		if (!lasting_first || !stack_is_lasting(view->wanted->spec))
			admit(&queue, view);
}
