#include "desired/requests.h"

#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "desired/reviews.h"
#include "desired/state.h"

enum {
	ID_BYTES = 8,
	/* For so long after its expiry, a stack can be renewed. */
	TOMBSTONE_S = 24 * 3600,
	/* Whoever asks in a loop must not fill the reconciler's memory with stacks that wait. */
	STANDING_MAX = 1000,
};

/* What a request comes to. */
struct standing {
	struct petition petition;
	char *main; /* the commit that the rest was worked out against */
	struct map releases;
	struct error failure;
};

struct requests {
	struct tracker *tracker;
	struct map standings; /* by the request's name */
};

static void standing_free(struct standing *standing)
{
	if (!standing)
		return;
	petition_release(&standing->petition);
	map_release_with(&standing->releases, release_free);
	error_release(&standing->failure);
	free(standing->main);
	free(standing);
}

DEFINE_OWNED(standing)

static int work_out(const struct tracker *tracker, const struct desired *main,
		    const struct stack_request *request, const struct yaml_node *asked,
		    const char *file, struct standing *standing, struct error *err)
{
	const struct request_setting setting = { ledger_repo(tracker->ledger), main,
						 tracker->setup->config, tracker->cache };

	text_set(&standing->main, main->revision);
	map_release_with(&standing->releases, release_free);
	return request_grant(&setting, request, asked, file, &standing->petition,
			     &standing->releases, err);
}

/* A failure that may pass is tried again each time. */
static const struct standing *standing_of(struct requests *requests,
					  const struct stack_request *request)
{
	struct standing *standing = map_get(&requests->standings, request->name);

	if (!standing) {
		standing = xalloc(sizeof(*standing));
		map_put(&requests->standings, request->name, standing);
	}
	if (standing->failure.text ||
	    !text_equal(standing->main, requests->tracker->main->revision)) {
		error_release(&standing->failure);
		work_out(requests->tracker, requests->tracker->main, request, NULL, NULL, standing,
			 &standing->failure);
	}
	return standing;
}

/* The same under a reading that is not the main branch, for the caller to free. */
static struct standing *standing_under(const struct requests *requests, const struct desired *main,
				       const struct stack_request *request)
{
	const struct standing *today = map_get(&requests->standings, request->name);
	struct standing *standing = xalloc(sizeof(*standing));

	if (today) {
		standing->petition.spec = stack_ref(today->petition.spec);
		pairs_extend(&standing->petition.sources, &today->petition.sources);
	}
	work_out(requests->tracker, main, request, NULL, NULL, standing, &standing->failure);
	return standing;
}

static void displace(struct desired *desired, const struct stack_request *request,
		     const struct release *holder, const struct release *newcomer)
{
	if (newcomer->terms.origin.kind == ORIGIN_MAIN)
		problems_add(&desired->problems, newcomer->file, 1, 1,
			     "stack name '%s' is already taken by a request of %s",
			     newcomer->spec->name, request->actor)
			->hint = text_format("'paddock down %s' frees it, and erases %s",
					     newcomer->spec->name,
					     holder->terms.slice ? "all slices of that request" :
								   "that stack");
}

void requests_add_to(struct requests *requests, const struct desired *main, struct desired *desired)
{
	list_each (entry, ledger_requests(requests->tracker->ledger)) {
		const struct stack_request *request = entry->value;
		owned(standing) foreseen = main == requests->tracker->main ?
						   NULL :
						   standing_under(requests, main, request);
		const struct standing *standing = foreseen ? foreseen :
							     standing_of(requests, request);

		if (standing->failure.text && standing->failure.kind != FAULT_INPUT)
			strings_add(&desired->unsure, request->id);
		list_each (stack, &standing->releases) {
			owned(release) newcomer = map_put(&desired->releases, stack->key,
							  release_ref(stack->value));

			if (newcomer)
				displace(desired, request, stack->value, newcomer);
		}
	}
}

/* What runs under that name, or else is about to; or NULL. */
static const struct release *release_named(const struct tracker *tracker, const char *name)
{
	const struct record *record = ledger_record(tracker->ledger, name);

	if (record)
		return record->release;
	return tracker->desired ? map_get(&tracker->desired->releases, name) : NULL;
}

/* A request for slices has a name that none of its stacks has, and that another stack may have. */
static const struct stack_request *find(const struct requests *requests, const char *name)
{
	const struct ledger *ledger = requests->tracker->ledger;
	const struct release *release = release_named(requests->tracker, name);

	if (!release)
		return map_get(ledger_requests(ledger), name);
	list_each (entry, ledger_requests(ledger))
		if (text_equal(((struct stack_request *)entry->value)->id,
			       release->terms.origin.key))
			return entry->value;
	return NULL;
}

const char *requests_id(const struct requests *requests, const char *name)
{
	const struct release *release = release_named(requests->tracker, name);
	const struct stack_request *request = find(requests, name);

	if (release && release->terms.origin.kind == ORIGIN_REQUEST)
		return release->terms.origin.key;
	return request ? request->id : NULL;
}

const char *requests_owner(const struct requests *requests, const char *name)
{
	const struct record *record = ledger_record(requests->tracker->ledger, name);
	const struct stack_request *request = find(requests, name);

	/* The record speaks for what is on the machine, which outlasts its request a little. */
	if (record)
		return record->release->terms.origin.api_key;
	return request ? request->api_key : NULL;
}

void requests_list_stacks(const struct requests *requests, const char *id, struct strings *names)
{
	const struct tracker *tracker = requests->tracker;

	list_each (entry, ledger_records(tracker->ledger))
		if (text_equal(((struct record *)entry->value)->release->terms.origin.key, id))
			strings_add(names, entry->key);
	list_each (entry, &tracker->desired->releases)
		if (text_equal(((struct release *)entry->value)->terms.origin.key, id) &&
		    !ledger_record(tracker->ledger, entry->key))
			strings_add(names, entry->key);
	strings_sort(names);
}

static void withdraw(struct requests *requests, const struct stack_request *request,
		     const char *actor, const char *why)
{
	struct ledger *ledger = requests->tracker->ledger;
	owned(action) action = action_new(ACTION_WITHDRAW, request->name, actor, request->revision);

	action->why = text_copy(why);
	ledger_put_request(ledger, action->stack, NULL);
	ledger_enact(ledger, action);
	standing_free(map_remove(&requests->standings, action->stack));
	reviews_compose(requests->tracker->reviews);
}

static int refuse_preview(const struct release *release, struct error *err)
{
	const struct origin *origin = &release->terms.origin;
	owned(char) described = origin_describe(origin);

	error_set(err, FAULT_INPUT, "stack '%s' is declared in Git, as a preview of %s",
		  release->spec->name, described);
	if (origin->number)
		return error_hint(err, "close the pull request, or merge it");
	return error_hint(err, "delete the branch %s, or merge it", origin->branch);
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

/* For a name that leads to no request. */
static int refuse_withdrawal(const struct tracker *tracker, const char *name, struct error *err)
{
	const struct release *release = release_named(tracker, name);
	const struct release *wanted = map_get(&tracker->desired->releases, name);
	const struct record *record = ledger_record(tracker->ledger, name);

	if (!release)
		return ledger_require_record(tracker->ledger, name, &record, err);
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

	if (tracker_require_main(requests->tracker, err) < 0)
		return -1;
	if (!id)
		return refuse_withdrawal(requests->tracker, name, err);
	requests_list_stacks(requests, id, stacks);
	/* Without a request, its stacks are on their way out already. */
	if (request)
		withdraw(requests, request, actor, why);
	return 0;
}

/* They may be held with their parent, and if that stays after all, so do they. */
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

static bool has_long_expired(const struct tracker *tracker, const struct standing *standing)
{
	list_each (stack, &standing->releases) {
		const struct record *record = ledger_record(tracker->ledger, stack->key);

		if (!record || record->state != RECORD_EXPIRED ||
		    record->expires + TOMBSTONE_S > clock_now())
			return false;
	}
	return standing->releases.count > 0;
}

void requests_pass(struct requests *requests)
{
	const struct tracker *tracker = requests->tracker;

	/* From the end, since each withdrawal takes an entry out. */
	for (size_t i = requests->standings.count; i-- > 0;) {
		const struct entry *entry = &requests->standings.items[i];
		const struct stack_request *request = map_get(ledger_requests(tracker->ledger),
							      entry->key);
		const struct standing *standing = entry->value;
		if (standing->failure.kind == FAULT_INPUT &&
		    !has_live_stacks(tracker->ledger, request))
			withdraw(requests, request, ACTOR_PADDOCK, standing->failure.text);
		else if (has_long_expired(tracker, standing))
			withdraw(requests, request, ACTOR_PADDOCK, "it expired a day ago");
	}
}

static int check_parent(const struct request_order *order, const json_t *document,
			struct error *err)
{
	const char *parent = json_get_text(document, "parent");

	if (!order->parents || (parent && strings_contain(order->parents, parent)))
		return 0;

	owned(char) allowed = strings_join(order->parents, ", ");

	return error_set(err, FAULT_DENIED, "%s may request only children of: %s", order->actor,
			 *allowed ? allowed : "no stack");
}

static int check_name(const struct tracker *tracker, const char *name, struct error *err)
{
	if (!map_get(ledger_requests(tracker->ledger), name) &&
	    !ledger_record(tracker->ledger, name) && !map_get(&tracker->desired->releases, name))
		return 0;
	error_set(err, FAULT_INPUT, "stack name '%s' is already taken", name);
	return error_hint(err, "without a name, a request is given a new one");
}

static int check_room(const struct requests *requests, const struct stack_request *request,
		      const struct standing *standing, struct error *err)
{
	size_t count = standing->releases.count;

	if (check_name(requests->tracker, request->name, err) < 0)
		return -1;
	list_each (stack, &standing->releases)
		if (check_name(requests->tracker, stack->key, err) < 0)
			return -1;
	list_each (entry, ledger_requests(requests->tracker->ledger))
		if (text_equal(((struct stack_request *)entry->value)->actor, request->actor))
			count += ((struct standing *)map_get(&requests->standings, entry->key))
					 ->releases.count;
	if (count <= STANDING_MAX)
		return 0;
	error_set(err, FAULT_INPUT, "%s would have %zu requested stacks, and the limit is %d",
		  request->actor, count, STANDING_MAX);
	return error_hint(err, "expired ones count for a day, or until 'paddock down'");
}

static struct stack_request *make_request(const struct tracker *tracker,
					  const struct request_order *order,
					  const struct yaml_node *document)
{
	struct stack_request *request = xalloc(sizeof(*request));

	request->document = yaml_node_to_json(document);
	request->name = text_copy(json_get_text(request->document, "name"));
	request->id = random_hex(ID_BYTES);
	request->actor = text_copy(order->actor);
	request->api_key = text_copy(order->api_key);
	request->basis = text_copy(tracker->main->revision);
	request->revision = text_copy(order->revision ? order->revision : request->basis);
	return request;
}

int requests_submit(struct requests *requests, const struct request_order *order,
		    struct strings *stacks, struct error *err)
{
	struct tracker *tracker = requests->tracker;
	owned(standing) standing = xalloc(sizeof(*standing));
	owned(yaml_node) document = NULL;

	if (tracker_require_main(tracker, err) < 0 || wish_read(&order->wish, &document, err) < 0)
		return -1;

	owned(stack_request) request = make_request(tracker, order, document);

	if (check_parent(order, request->document, err) < 0 ||
	    work_out(tracker, tracker->main, request, document, order->wish.file, standing, err) <
		    0 ||
	    check_room(requests, request, standing, err) < 0)
		return -1;

	owned(action) action = action_new(ACTION_REQUEST, request->name, request->actor,
					  request->revision);
	const char *parent = standing->petition.spec->parent;

	action->why = parent ? text_format("for a child of '%s'", parent) :
			       text_copy("for a stack without a parent");
	list_each (stack, &standing->releases)
		strings_add(stacks, stack->key);
	map_put(&requests->standings, action->stack, take(standing));
	ledger_put_request(tracker->ledger, action->stack, take(request));
	ledger_enact(tracker->ledger, action);
	reviews_compose(tracker->reviews);
	return 0;
}

void requests_move(struct requests *requests, const char *name, const char *revision)
{
	if (!ledger_move_request(requests->tracker->ledger, name, revision))
		return;
	standing_free(map_remove(&requests->standings, name));
	reviews_compose(requests->tracker->reviews);
}

struct requests *requests_new(struct tracker *tracker)
{
	struct requests *requests = xalloc(sizeof(*requests));

	requests->tracker = tracker;
	return requests;
}

void requests_free(struct requests *requests)
{
	map_release_with(&requests->standings, standing_free);
	free(requests);
}
