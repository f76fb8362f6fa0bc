#include "desired/decisions.h"

#include "base/text.h"
#include "desired/due_order.h"
#include "desired/vetting.h"
#include "reader/releases.h"
#include "source/locate.h"

struct decisions {
	const struct tracker_context *context;
	void (*changed)(void *context);
	void *changed_context;
	struct reading *main; /* NULL until decisions_update() */
	struct map by_name;   /* of the request */

	/* The one decision that the reader is working on. */
	struct job {
		struct reader_call *call; /* NULL while there is none */
		char *name;
		struct grounds grounds;
		struct reading *main;
	} job;
};

/* A child may read its parent's repositories, and submodules change those under the same spec. */
static char *describe_release(const struct release *parent)
{
	scoped(strings) parts = { 0 };

	strings_add(&parts, parent->spec->digest);
	sources_list_repos(parent->spec, &parent->sources, &parts);
	return strings_join(&parts, " ");
}

/* The `parent` of struct grounds. */
static char *describe_parent(const struct desired *main, const struct stack_request *request)
{
	const char *name = json_get_text(request->document, "parent");
	const struct release *parent = name ? map_get(&main->releases, name) : NULL;

	if (parent)
		return describe_release(parent);
	return text_copy(!name ? "" : main->problems.count > 0 ? "invalid" : "absent");
}

static struct grounds grounds_of(const struct reading *main, const struct stack_request *request)
{
	return (struct grounds){ text_copy(request->id), text_copy(request->revision),
				 describe_parent(main->declared, request) };
}

static struct grounds grounds_copy(const struct grounds *grounds)
{
	return (struct grounds){ text_copy(grounds->id), text_copy(grounds->revision),
				 text_copy(grounds->parent) };
}

static void grounds_release(struct grounds *grounds)
{
	free(take(grounds->id));
	free(take(grounds->revision));
	free(take(grounds->parent));
}

static void decision_free(struct decision *decision)
{
	if (!decision)
		return;
	grounds_release(&decision->grounds);
	map_release_with(&decision->releases, release_free);
	json_decref(decision->digests);
	error_release(&decision->failure);
	free(decision);
}

const struct decision *decisions_last(const struct decisions *decisions,
				      const struct stack_request *request)
{
	const struct decision *decision = map_get(&decisions->by_name, request->name);

	return decision && text_equal(decision->grounds.id, request->id) ? decision : NULL;
}

const struct decision *decisions_current(const struct decisions *decisions,
					 const struct stack_request *request)
{
	const struct decision *last = decisions_last(decisions, request);

	if (!last || last->retry || !text_equal(last->grounds.revision, request->revision))
		return NULL;

	owned(char) parent = describe_parent(decisions->main->declared, request);

	return text_equal(last->grounds.parent, parent) ? last : NULL;
}

static const struct stack_request *find_due(const struct decisions *decisions)
{
	list_each (entry, ledger_requests(decisions->context->ledger))
		if (!decisions_current(decisions, entry->value))
			return entry->value;
	return NULL;
}

bool decisions_are_current(const struct decisions *decisions)
{
	return !find_due(decisions);
}

static void job_end(struct job *job)
{
	reader_call_cancel(job->call);
	free(job->name);
	grounds_release(&job->grounds);
	reading_free(job->main);
	*job = (struct job){ 0 };
}

static struct decision *read_reply(const struct decisions *decisions,
				   const struct stack_request *request,
				   const struct reader_reply *reply)
{
	const struct decision *last = decisions_last(decisions, request);
	struct decision *decision = xalloc(sizeof(*decision));
	struct error *failure = &decision->failure;

	decision->grounds = grounds_copy(&decisions->job.grounds);
	if (reply->failure) {
		error_set(failure, reply->failure->kind, "%s", reply->failure->text);
	} else if (releases_decode(json_object_get(reply->result, "stacks"), NULL,
				   last ? &last->releases : NULL, &decision->releases,
				   &decision->digests, failure) < 0 ||
		   vet_requested(&decision->releases, request, decisions->job.main->declared,
				 decisions->context->setup->config, failure) < 0) {
		map_release_with(&decision->releases, release_free);
		json_decref(take(decision->digests));
	}
	if (reply->overran) {
		decision->overrun = last ? last->overrun : (struct overrun){ 0 };
		overrun_note(&decision->overrun);
	}
	return decision;
}

static void start_job(struct decisions *decisions);

static void on_reply(const struct reader_reply *reply, void *context)
{
	struct decisions *decisions = context;
	struct job *job = &decisions->job;
	const struct stack_request *request = map_get(ledger_requests(decisions->context->ledger),
						      job->name);

	job->call = NULL;
	/* The request may have been withdrawn, replaced or moved to another commit meanwhile. */
	if (request && text_equal(request->id, job->grounds.id) &&
	    text_equal(request->revision, job->grounds.revision))
		decision_free(map_put(&decisions->by_name, job->name,
				      read_reply(decisions, request, reply)));
	job_end(job);
	start_job(decisions);
	decisions->changed(decisions->changed_context);
}

static const struct stack_request *choose_next(const struct decisions *decisions)
{
	const struct ledger *ledger = decisions->context->ledger;
	scoped(map) due = { 0 };

	list_each (entry, ledger_requests(ledger))
		if (!decisions_current(decisions, entry->value))
			map_put(&due, ((struct stack_request *)entry->value)->id, entry->value);

	const struct stack_request *waiting = due_order_first_waiting(ledger, &due);

	return waiting ? waiting : find_due(decisions);
}

static void start_job(struct decisions *decisions)
{
	const struct stack_request *request = decisions->job.call ? NULL : choose_next(decisions);

	if (!request)
		return;

	const struct decision *last = decisions_last(decisions, request);
	json_t *arguments = json_pack("{sO so sO?}", "main", reading_baseline(decisions->main),
				      "request", stack_request_to_json(request), "known",
				      last ? last->digests : NULL);

	decisions->job = (struct job){
		.call = readers_send(decisions->context->readers, READER_REQUESTS, "decide",
				     arguments, on_reply, decisions),
		.name = text_copy(request->name),
		.grounds = grounds_of(decisions->main, request),
		.main = reading_ref(decisions->main),
	};
}

void decisions_update(struct decisions *decisions, struct reading *main)
{
	owned(reading) before = decisions->main;

	decisions->main = reading_ref(main);
	start_job(decisions);
}

void decisions_retry(struct decisions *decisions)
{
	list_each (entry, &decisions->by_name) {
		struct decision *decision = entry->value;

		decision->retry = decision->failure.text && decision->failure.kind != FAULT_INPUT &&
				  !overrun_is_recent(&decision->overrun);
	}
}

void decisions_add(struct decisions *decisions, const struct stack_request *request,
		   struct map *releases, json_t *digests)
{
	struct decision *decision = xalloc(sizeof(*decision));

	*decision = (struct decision){ grounds_of(decisions->main, request), *releases,
				       json_incref(digests) };
	*releases = (struct map){ 0 };
	decision_free(map_put(&decisions->by_name, request->name, decision));
}

void decisions_forget(struct decisions *decisions, const char *name)
{
	decision_free(map_remove(&decisions->by_name, name));
}

/* Takes the name of a requested stack away from whatever else wants it. */
static void reserve_name(struct desired *desired, const struct release *holder)
{
	const struct release *rival = map_get(&desired->releases, holder->spec->name);

	if (!rival || origin_equal(&rival->terms.origin, &holder->terms.origin))
		return;
	if (rival->terms.origin.kind == ORIGIN_MAIN)
		problems_add(&desired->problems, rival->file, 1, 1,
			     "stack name '%s' is already taken by a request of %s",
			     rival->spec->name, holder->terms.origin.actor)
			->hint = text_format("'paddock down %s' frees it, and erases %s",
					     rival->spec->name,
					     holder->terms.slice ? "all slices of that request" :
								   "that stack");
	release_free(map_remove(&desired->releases, holder->spec->name));
}

/* While a decision is due, the records tell which names the request's stacks have. */
static void reserve_recorded_names(const struct ledger *ledger, const struct pairs *due,
				   struct desired *desired)
{
	list_each (entry, ledger_records(ledger)) {
		const struct release *release = ((const struct record *)entry->value)->release;

		if (release->terms.origin.kind == ORIGIN_REQUEST &&
		    pairs_get(due, release->terms.origin.key))
			reserve_name(desired, release);
	}
}

/* The main branch lacks the request's parent, or that allows no children. A reader will refuse. */
static bool has_lost_parent(const struct desired *main, const struct stack_request *request)
{
	const char *name = json_get_text(request->document, "parent");
	const struct release *parent = name ? map_get(&main->releases, name) : NULL;

	return parent ? !parent->spec->children.allowed : name && main->problems.count == 0;
}

/* The planner removes no stack of a request that is unsure. */
static bool is_unsure(const struct decisions *decisions, const struct stack_request *request)
{
	const struct decision *decision = decisions_current(decisions, request);

	if (decision)
		return decision->failure.text && decision->failure.kind != FAULT_INPUT;
	/* Without a parent its stacks are removed at once, not expired or restricted first. */
	return !has_lost_parent(decisions->main->declared, request);
}

void decisions_add_to(const struct decisions *decisions, struct desired *desired)
{
	const struct ledger *ledger = decisions->context->ledger;
	scoped(pairs) due = { 0 };

	list_each (entry, ledger_requests(ledger)) {
		const struct stack_request *request = entry->value;
		const struct decision *last = decisions_last(decisions, request);
		bool current = decisions_current(decisions, request);

		if (last)
			list_each (stack, &last->releases)
				reserve_name(desired, stack->value);
		/* Outdated releases stay out, or the planner would take them to be allowed. */
		if (current)
			releases_extend(&desired->releases, &last->releases);
		else
			pairs_set(&due, request->id, "");
		if (is_unsure(decisions, request))
			strings_add(&desired->unsure, request->id);
	}
	if (due.count > 0)
		reserve_recorded_names(ledger, &due, desired);
}

void decisions_copy_from(struct decisions *decisions, const struct decisions *other)
{
	list_each (entry, &other->by_name) {
		const struct decision *decision = entry->value;
		struct decision *copy = xalloc(sizeof(*copy));

		*copy = (struct decision){ grounds_copy(&decision->grounds),
					   .digests = json_incref(decision->digests),
					   .overrun = decision->overrun };
		releases_extend(&copy->releases, &decision->releases);
		if (decision->failure.text)
			error_set(&copy->failure, decision->failure.kind, "%s",
				  decision->failure.text);
		map_put(&decisions->by_name, entry->key, copy);
	}
}

struct decisions *decisions_new(const struct tracker_context *context,
				void (*changed)(void *context), void *changed_context)
{
	struct decisions *decisions = xalloc(sizeof(*decisions));

	*decisions = (struct decisions){ context, changed, changed_context };
	return decisions;
}

void decisions_free(struct decisions *decisions)
{
	job_end(&decisions->job);
	map_release_with(&decisions->by_name, decision_free);
	reading_free(decisions->main);
	free(decisions);
}
