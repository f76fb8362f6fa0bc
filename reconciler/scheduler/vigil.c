#include "scheduler/vigil.h"

#include "base/text.h"
#include "desired/requests.h"
#include "scheduler/scheduler.h"
#include "status/status.h"

struct vigil {
	char *request;
	struct strings stacks;
	enum vigil_goal goal;
	struct reply reply;
};

struct vigils {
	struct daemon *daemon;
	struct vigil *items;
	size_t count;
};

static void vigil_release(struct vigil *vigil)
{
	free(vigil->request);
	strings_release(&vigil->stacks);
}

void vigils_add(struct vigils *vigils, const char *request, const struct strings *stacks,
		enum vigil_goal goal, struct reply reply)
{
	struct vigil *vigil = list_add(vigils);

	*vigil = (struct vigil){ .request = text_copy(request), .goal = goal, .reply = reply };
	strings_extend(&vigil->stacks, stacks);
	loop_wake(vigils->daemon->loop);
}

static bool is_left(const struct daemon *daemon, const struct vigil *vigil, const char *stack)
{
	return text_equal(requests_id(tracker_requests(daemon->tracker), stack), vigil->request);
}

static void answer(const struct daemon *daemon, const struct vigil *vigil)
{
	owned(json) result = json_pack("{s[]}", "stacks");
	scoped(strings) gone = { 0 };
	scoped(error) err = { 0 };

	list_each (name, &vigil->stacks) {
		owned(json) status = is_left(daemon, vigil, *name) ? report_status(daemon, *name) :
								     NULL;

		if (status)
			json_array_extend(json_object_get(result, "stacks"),
					  json_object_get(status, "stacks"));
		else
			strings_add(&gone, *name);
	}
	if (vigil->goal == VIGIL_REMOVED) {
		json_object_set_new(result, "erased", json_from_strings(&gone));
	} else if (gone.count > 0) {
		error_set(&err, FAULT_INPUT,
			  "the request for '%s' was withdrawn before it was ready", gone.items[0]);
		reply_error(&vigil->reply, &err);
		return;
	}
	reply_result(&vigil->reply, take(result));
}

/* Its siblings may be at work for as long as they live, so one that has no room is not waited for.
 */
static bool is_busy(const struct daemon *daemon, const struct vigil *vigil, const char *stack)
{
	const struct record *record = ledger_record(daemon->ledger, stack);

	if (vigil->goal == VIGIL_STARTED && record && record->phase == PHASE_WAITING &&
	    scheduler_deferred(daemon->scheduler, stack))
		return false;
	return is_left(daemon, vigil, stack) && !scheduler_is_settled(daemon->scheduler, stack);
}

/* True if it has been answered. */
static bool tend(const struct daemon *daemon, const struct vigil *vigil)
{
	const struct error *unrecorded = loop_trouble(daemon->loop, TROUBLE_RECORD);
	const struct error *no_runtime = loop_trouble(daemon->loop, TROUBLE_RUNTIME);
	bool until_settled = vigil->goal != VIGIL_RECORDED;

	if (unrecorded || (until_settled && no_runtime)) {
		reply_error(&vigil->reply, unrecorded ? unrecorded : no_runtime);
		return true;
	}
	list_each (name, &vigil->stacks)
		if (until_settled && is_busy(daemon, vigil, *name))
			return false;
	answer(daemon, vigil);
	return true;
}

void vigils_pass(struct vigils *vigils)
{
	size_t kept = 0;

	list_each (vigil, vigils) {
		if (tend(vigils->daemon, vigil))
			vigil_release(vigil);
		else
			vigils->items[kept++] = *vigil;
	}
	vigils->count = kept;
}

struct vigils *vigils_new(struct daemon *daemon)
{
	struct vigils *vigils = xalloc(sizeof(*vigils));

	vigils->daemon = daemon;
	return vigils;
}

void vigils_free(struct vigils *vigils)
{
	list_each (vigil, vigils) {
		reply_stopping(&vigil->reply);
		vigil_release(vigil);
	}
	free(vigils->items);
	free(vigils);
}
