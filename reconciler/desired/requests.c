#include "desired/requests.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "desired/combiner.h"

/* A stack can be renewed for this long after its expiry. Then its request is withdrawn. */
enum { TOMBSTONE_S = 24 * 3600 };

struct requests {
	struct combiner *combiner;
	struct ledger *ledger;
};

/* What runs under that name, or else is about to; or NULL. */
static const struct release *release_named(const struct requests *requests, const char *name)
{
	const struct combiner *combiner = requests->combiner;
	const struct record *record = ledger_record(requests->ledger, name);

	if (record || !combiner->desired)
		return record ? record->release : NULL;
	if (map_get(&combiner->desired->releases, name) || combiner->desired->unsure.count == 0)
		return map_get(&combiner->desired->releases, name);
	/* The desired state lacks the stacks of a request that is being decided anew. */
	list_each (entry, ledger_requests(requests->ledger)) {
		const struct decision *last = decisions_last(combiner->decisions, entry->value);

		if (last && map_get(&last->releases, name))
			return map_get(&last->releases, name);
	}
	return NULL;
}

static const struct stack_request *find_by_id(const struct requests *requests, const char *id)
{
	list_each (entry, ledger_requests(requests->ledger))
		if (text_equal(((struct stack_request *)entry->value)->id, id))
			return entry->value;
	return NULL;
}

/* A stack's name comes first: a request for slices has a name that another stack may have too. */
static const struct stack_request *find(const struct requests *requests, const char *name)
{
	const struct release *release = release_named(requests, name);

	return release ? find_by_id(requests, release->terms.origin.key) :
			 map_get(ledger_requests(requests->ledger), name);
}

const char *requests_id(const struct requests *requests, const char *name)
{
	const struct release *release = release_named(requests, name);
	const struct stack_request *request = find(requests, name);

	if (release && release->terms.origin.kind == ORIGIN_REQUEST)
		return release->terms.origin.key;
	return request ? request->id : NULL;
}

const char *requests_owner(const struct requests *requests, const char *name)
{
	const struct record *record = ledger_record(requests->ledger, name);
	const struct stack_request *request = find(requests, name);

	/* A stack outlasts its request a little, so its record comes first. */
	if (record)
		return record->release->terms.origin.api_key;
	return request ? request->api_key : NULL;
}

bool requests_is_undecided(const struct requests *requests, const char *stack)
{
	const struct combiner *combiner = requests->combiner;

	if (!combiner->desired || combiner->complete)
		return false;

	const struct stack_request *request = find(requests, stack);

	if (!request)
		return false;
	return !decisions_current(combiner->decisions, request) ||
	       (combiner->behind && strings_contain(&combiner->desired->unsure, request->id));
}

void requests_list_stacks(const struct requests *requests, const char *id, struct strings *names)
{
	const struct stack_request *request = find_by_id(requests, id);
	const struct decision *last = request ? decisions_last(requests->combiner->decisions,
							       request) :
						NULL;

	list_each (entry, ledger_records(requests->ledger))
		if (text_equal(((struct record *)entry->value)->release->terms.origin.key, id))
			strings_add(names, entry->key);
	if (last)
		list_each (entry, &last->releases)
			if (!ledger_record(requests->ledger, entry->key))
				strings_add(names, entry->key);
	strings_sort(names);
}

static void withdraw(struct requests *requests, const struct stack_request *request,
		     const char *actor, const char *why)
{
	struct ledger *ledger = requests->ledger;
	owned(action) action = action_new(ACTION_WITHDRAW, request->name, actor, request->revision);

	action->why = text_copy(why);
	ledger_put_request(ledger, action->stack, NULL);
	ledger_apply(ledger, action);
	decisions_forget(requests->combiner->decisions, action->stack);
	combiner_update(requests->combiner);
}

static int refuse_preview(const struct release *release, struct error *err)
{
	const struct origin *origin = &release->terms.origin;
	owned(char) described = origin_describe(origin);

	error_set(err, FAULT_INPUT, "stack '%s' is declared in Git, as a preview of %s",
		  release->spec->name, described);
	if (origin->number)
		return error_hint(err, "close the pull request, or merge it");
	return error_hint(err, "delete the %s, or merge it", described);
}

/* The file may declare other stacks too, so the hint says which of its documents is meant. */
static int refuse_declared(const struct release *release, struct error *err)
{
	const char *name = release->spec->name, *parent = release->spec->parent;
	owned(char) declared = release->terms.slice ?
				       text_slice(name, (size_t)(strrchr(name, '-') - name)) :
				       text_copy(name);

	error_set(err, FAULT_INPUT, "stack '%s' is declared in Git, not by a request", name);
	if (release->terms.slice)
		return error_hint(
			err,
			"it is a slice of '%s' in %s; lower 'slices' there, which removes "
			"the last ones, or remove '%s' with all its slices",
			declared, release->file, declared);
	if (parent)
		return error_hint(err, "remove the child '%s' from %s, and keep its parent '%s'",
				  name, release->file, parent);
	return error_hint(err, "remove it from %s", release->file);
}

/* Explains why a name that leads to no request cannot be withdrawn. */
static int refuse_withdrawal(const struct requests *requests, const char *name, struct error *err)
{
	const struct release *release = release_named(requests, name);
	const struct release *wanted = map_get(&requests->combiner->desired->releases, name);
	const struct record *record = ledger_record(requests->ledger, name);

	if (!release)
		return ledger_require_record(requests->ledger, name, &record, err);
	if (release->terms.origin.kind == ORIGIN_PULL)
		return refuse_preview(release, err);
	if (record && record->hold.reason) {
		error_set(err, FAULT_INPUT, "stack '%s' is no longer declared in Git, and is held",
			  name);
		return error_hint(err, "'paddock confirm %s' removes it", name);
	}
	/* Moving a spec to another file changes no record. */
	return refuse_declared(wanted && wanted->terms.origin.kind == ORIGIN_MAIN ? wanted :
										    release,
			       err);
}

int requests_withdraw(struct requests *requests, const char *name, const char *actor,
		      const char *why, struct strings *stacks, struct error *err)
{
	const struct stack_request *request = find(requests, name);
	const char *id = requests_id(requests, name);

	if (combiner_require_main(requests->combiner, err) < 0)
		return -1;
	if (!id)
		return refuse_withdrawal(requests, name, err);
	requests_list_stacks(requests, id, stacks);
	/* Without a request, its stacks are already being removed. */
	if (request)
		withdraw(requests, request, actor, why);
	return 0;
}

/* A refused request stays while its stacks do: their parent may be held, and be declared again. */
static bool has_live_stacks(const struct ledger *ledger, const struct stack_request *request)
{
	list_each (entry, ledger_records(ledger)) {
		const struct record *record = entry->value;

		if (text_equal(record->release->terms.origin.key, request->id) &&
		    record_is_live(record))
			return true;
	}
	return false;
}

static bool has_long_expired(const struct ledger *ledger, const struct decision *decision)
{
	list_each (stack, &decision->releases) {
		const struct record *record = ledger_record(ledger, stack->key);

		if (!record || record->state != RECORD_EXPIRED ||
		    record->expires + TOMBSTONE_S > clock_now())
			return false;
	}
	return decision->releases.count > 0;
}

void requests_pass(struct requests *requests)
{
	const struct map *all = ledger_requests(requests->ledger);

	if (!requests->combiner->main)
		return;
	/* From the end, since each withdrawal takes an entry out. */
	for (size_t i = all->count; i-- > 0;) {
		const struct stack_request *request = all->items[i].value;
		const struct decision *decision = decisions_current(requests->combiner->decisions,
								    request);

		if (!decision)
			continue;
		if (decision->failure.kind == FAULT_INPUT &&
		    !has_live_stacks(requests->ledger, request))
			withdraw(requests, request, ACTOR_PADDOCK, decision->failure.text);
		else if (has_long_expired(requests->ledger, decision))
			withdraw(requests, request, ACTOR_PADDOCK, "it expired a day ago");
	}
}

void requests_move(struct requests *requests, const char *name, const char *revision)
{
	if (ledger_move_request(requests->ledger, name, revision) && requests->combiner->main)
		combiner_update(requests->combiner);
}

struct requests *requests_new(struct combiner *combiner)
{
	struct requests *requests = xalloc(sizeof(*requests));

	*requests = (struct requests){ combiner, combiner->context->ledger };
	return requests;
}

void requests_free(struct requests *requests)
{
	free(requests);
}
