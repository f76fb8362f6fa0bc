#include "desired/submissions.h"

#include <sys/queue.h>

#include "base/random.h"
#include "base/text.h"
#include "desired/combiner.h"
#include "desired/vetting.h"
#include "reader/releases.h"
#include "secrets/request_secrets.h"
#include "spec/fields/name.h"

enum {
	ID_BYTES = 8,
	/* Whoever asks in a loop must not fill the reconciler's memory with stacks that wait. */
	STACKS_PER_ACTOR_MAX = 1000,
	/* A request is read again when the main branch has moved meanwhile, but not for ever. */
	ATTEMPTS_MAX = 5,
};

struct submission {
	STAILQ_ENTRY(submission) link;
	json_t *arguments; /* for the reader, without those that depend on the main branch */
	char *revision;	   /* as in the order */
	struct strings parents;
	bool any_parent;
	struct pairs secrets; /* of which the reader gets only the names */
	int (*confirm)(void *context, struct error *err);
	void (*done)(const struct strings *stacks, struct error *failure, void *context);
	void *context;

	struct stack_request *request; /* the reader's reply gives it its name and document */
	struct map releases;
	json_t *digests;
	unsigned attempts;
};

struct submissions {
	struct combiner *combiner;
	STAILQ_HEAD(, submission) waiting;
	struct reader_call *call; /* for the first of them; NULL if there is none */
};

static void submission_free(struct submission *submission)
{
	json_decref(submission->arguments);
	free(submission->revision);
	strings_release(&submission->parents);
	pairs_release(&submission->secrets);
	stack_request_free(submission->request);
	map_release_with(&submission->releases, release_free);
	json_decref(submission->digests);
	free(submission);
}

DEFINE_OWNED(submission)

static struct submission *take_first(struct submissions *submissions)
{
	struct submission *first = STAILQ_FIRST(&submissions->waiting);

	STAILQ_REMOVE_HEAD(&submissions->waiting, link);
	return first;
}

static int read_result(const struct combiner *combiner, struct submission *submission,
		       const json_t *result, struct error *err)
{
	struct stack_request *request = submission->request;

	request->document = json_incref(json_object_get(result, "document"));
	request->name = text_copy(json_get_text(request->document, "name"));
	if (releases_decode(json_object_get(result, "stacks"), NULL, NULL, &submission->releases,
			    &submission->digests, err) < 0 ||
	    vet_requested(&submission->releases, request, combiner->main->declared,
			  combiner->context->setup->config, err) < 0 ||
	    name_check(request->name, err) < 0)
		return -1;
	list_each (entry, &submission->releases)
		pairs_extend(&request->commits, &((struct release *)entry->value)->sources.commits);
	return request_check_parent(request, submission->any_parent ? NULL : &submission->parents,
				    err);
}

static bool is_taken(const struct combiner *combiner, const char *name)
{
	const struct ledger *ledger = combiner->context->ledger;

	if (map_get(ledger_requests(ledger), name) || ledger_record(ledger, name) ||
	    map_get(&combiner->desired->releases, name))
		return true;
	/* `desired` lacks the stacks of a request whose decision is due. */
	if (combiner->desired->unsure.count == 0)
		return false;
	list_each (entry, ledger_requests(ledger)) {
		const struct decision *last = decisions_last(combiner->decisions, entry->value);

		if (last && map_get(&last->releases, name))
			return true;
	}
	return false;
}

static int check_name(const struct combiner *combiner, const char *name, struct error *err)
{
	if (!is_taken(combiner, name))
		return 0;
	error_set(err, FAULT_INPUT, "stack name '%s' is already taken", name);
	return error_hint(err, "without a name, a request is given a new one");
}

static int check_room(const struct combiner *combiner, const struct submission *submission,
		      struct error *err)
{
	const struct stack_request *request = submission->request;
	size_t count = submission->releases.count;

	if (check_name(combiner, request->name, err) < 0)
		return -1;
	list_each (stack, &submission->releases)
		if (check_name(combiner, stack->key, err) < 0)
			return -1;
	list_each (entry, ledger_requests(combiner->context->ledger)) {
		const struct stack_request *other = entry->value;
		const struct decision *last = decisions_last(combiner->decisions, other);

		if (text_equal(other->actor, request->actor))
			count += last ? last->releases.count : 1;
	}
	if (count <= STACKS_PER_ACTOR_MAX)
		return 0;
	error_set(err, FAULT_INPUT, "%s would have %zu requested stacks, and the limit is %d",
		  request->actor, count, STACKS_PER_ACTOR_MAX);
	return error_hint(err, "expired ones count for a day, or until 'paddock down'");
}

static void record(struct combiner *combiner, struct submission *submission, struct strings *stacks)
{
	struct ledger *ledger = combiner->context->ledger;
	struct stack_request *request = take(submission->request);
	const char *parent = json_get_text(request->document, "parent");
	owned(action) action = action_new(ACTION_REQUEST, request->name, request->actor,
					  request->revision);

	action->why = parent ?
			      text_format("for a %s of '%s'",
					  request->is_fork ? "fork, as a child" : "child", parent) :
			      text_copy("for a stack without a parent");
	list_each (stack, &submission->releases)
		strings_add(stacks, stack->key);
	decisions_add(combiner->decisions, request, &submission->releases, submission->digests);
	ledger_put_request(ledger, action->stack, request);
	ledger_apply(ledger, action);
	combiner_update(combiner);
}

static bool is_outdated(const struct combiner *combiner, const struct submission *submission)
{
	return !text_equal(submission->request->basis, combiner->main->declared->revision);
}

static int accept_result(struct combiner *combiner, struct submission *submission,
			 const json_t *result, struct strings *stacks, struct error *err)
{
	if (is_outdated(combiner, submission))
		return error_set(err, FAULT_TRANSIENT,
				 "the main branch kept moving while the request was read");
	if ((submission->confirm && submission->confirm(submission->context, err) < 0) ||
	    read_result(combiner, submission, result, err) < 0 ||
	    check_room(combiner, submission, err) < 0 ||
	    request_secrets_save(combiner->context->setup->data_dir, submission->request->id,
				 &submission->secrets, err) < 0)
		return -1;
	record(combiner, submission, stacks);
	return 0;
}

static void finish(struct combiner *combiner, struct submission *submission,
		   const struct reader_reply *reply)
{
	scoped(strings) stacks = { 0 };
	scoped(error) err = { 0 };

	if (reply->overran)
		error_wrap(reply->failure, "cannot read the request");
	if (reply->failure)
		submission->done(NULL, reply->failure, submission->context);
	else if (accept_result(combiner, submission, reply->result, &stacks, &err) < 0)
		submission->done(NULL, &err, submission->context);
	else
		submission->done(&stacks, NULL, submission->context);
}

static void send_first(struct submissions *submissions);

static void on_reply(const struct reader_reply *reply, void *context)
{
	struct submissions *submissions = context;
	const struct submission *first = STAILQ_FIRST(&submissions->waiting);

	submissions->call = NULL;
	if (reply->overran || first->attempts == ATTEMPTS_MAX ||
	    !is_outdated(submissions->combiner, first)) {
		owned(submission) submission = take_first(submissions);

		finish(submissions->combiner, submission, reply);
	}
	send_first(submissions);
}

static void send_first(struct submissions *submissions)
{
	struct submission *first = STAILQ_FIRST(&submissions->waiting);
	struct reading *main = submissions->combiner->main;

	if (!first || submissions->call)
		return;

	struct stack_request *request = first->request;
	json_t *arguments = json_copy(first->arguments);

	first->attempts++;
	text_set(&request->basis, main->declared->revision);
	text_set(&request->revision, first->revision ? first->revision : request->basis);
	json_object_set(arguments, "main", reading_baseline(main));
	json_object_set_new(arguments, "revision", json_string(request->revision));
	json_object_set_new(arguments, "checkout", json_boolean(request->checkout));
	json_object_set_new(arguments, "is_check", json_boolean(request->is_check));
	submissions->call = readers_send(submissions->combiner->context->readers, READER_REQUESTS,
					 "submit", arguments, on_reply, submissions);
}

static json_t *make_arguments(const struct submission_order *order, const char *id,
			      const char *branch)
{
	const struct request_input *input = &order->input;

	return json_pack("{s{so so so so so sO*} ss so so so so so*}", "input", "spec",
			 json_text(input->spec), "file", json_text(input->file), "name",
			 json_text(input->name), "parent", json_text(input->parent), "ttl",
			 json_text(input->ttl), "fork_of", input->fork_of, "id", id, "actor",
			 json_text(order->actor), "api_key", json_text(order->api_key), "branch",
			 json_text(branch), "parents",
			 order->parents ? json_from_strings(order->parents) : json_null(),
			 "commits", order->commits ? json_from_pairs(order->commits) : NULL);
}

int submissions_add(struct submissions *submissions, const struct submission_order *order,
		    struct error *err)
{
	if (combiner_require_main(submissions->combiner, err) < 0)
		return -1;

	struct submission *submission = xalloc(sizeof(*submission));
	struct stack_request *request = xalloc(sizeof(*request));

	*request = (struct stack_request){ .id = random_hex(ID_BYTES),
					   .actor = text_copy(order->actor),
					   .api_key = text_copy(order->api_key),
					   .is_fork = order->fork != NULL,
					   .fork_of = text_copy(order->fork_origin),
					   .checkout = order->checkout,
					   .is_check = order->is_check };
	if (order->fork)
		fork_source_copy(&request->fork, order->fork);
	*submission = (struct submission){
		.arguments = make_arguments(order, request->id,
					    submissions->combiner->context->setup->settings.branch),
		.revision = text_copy(order->revision),
		.any_parent = !order->parents,
		.confirm = order->confirm,
		.done = order->done,
		.context = order->context,
		.request = request,
	};
	if (order->parents)
		strings_extend(&submission->parents, order->parents);
	if (order->secrets)
		pairs_extend(&submission->secrets, order->secrets);
	json_object_set_new(submission->arguments, "secrets",
			    request_secrets_names(&submission->secrets));
	STAILQ_INSERT_TAIL(&submissions->waiting, submission, link);
	send_first(submissions);
	return 0;
}

struct submissions *submissions_new(struct combiner *combiner)
{
	struct submissions *submissions = xalloc(sizeof(*submissions));

	submissions->combiner = combiner;
	STAILQ_INIT(&submissions->waiting);
	return submissions;
}

void submissions_free(struct submissions *submissions)
{
	reader_call_cancel(submissions->call);
	while (!STAILQ_EMPTY(&submissions->waiting)) {
		owned(submission) submission = take_first(submissions);
		scoped(error) err = { 0 };

		error_set(&err, FAULT_TRANSIENT, "the reconciler is stopping");
		submission->done(NULL, &err, submission->context);
	}
	free(submissions);
}
