/*
 * The route that forks a child. An action copies its files. Each fork is then a request, which has
 * the child's whole spec and names that copy.
 */
#include "base/text.h"
#include "desired/submissions.h"
#include "routes/continuation.h"
#include "routes/handlers.h"
#include "routes/turn_access.h"
#include "scheduler/upkeep.h"
#include "secrets/request_secrets.h"
#include "spec/fields/name.h"
#include "spec/yaml/limits.h"
#include "status/awaited.h"
#include "workflow/runs.h"

struct forking {
	struct continued_call call;
	char *name; /* or NULL */
	unsigned count;
	char *copy;
	struct record *origin; /* as of the copy */
	struct strings made;
};

static void forking_free(struct forking *forking)
{
	upkeep_release_copy(forking->call.parts->upkeep, forking->copy);
	free(forking->call.stack);
	free(forking->name);
	free(forking->copy);
	record_free(forking->origin);
	strings_release(&forking->made);
	free(forking);
}

/* The name of the fork with that number, from 1; NULL if it is to get a new one. */
static char *name_of(const char *name, unsigned count, size_t number)
{
	return name && count > 1 ? text_format("%s-%zu", name, number) : text_copy(name);
}

static void fail(struct forking *forking, struct error *err)
{
	owned(char) made = strings_join(&forking->made, ", ");

	if (forking->made.count > 0)
		error_wrap(err, "made only %s", made);
	reply_error(&forking->call.reply, err);
	forking_free(forking);
}

static int confirm_caller(void *context, struct error *err)
{
	const struct forking *forking = context;

	if (turn_access_confirm(forking->call.parts, forking->call.caller, err) < 0)
		return -1;
	return caller_confirm(forking->call.parts, forking->call.caller, err);
}

static void request_next(struct forking *forking);

static void on_requested(const struct strings *stacks, struct error *failure, void *context)
{
	struct forking *forking = context;
	const struct route_parts *parts = forking->call.parts;

	if (failure) {
		fail(forking, failure);
		return;
	}
	runs_add_fork(parts->runs, forking->call.caller->incarnation, stacks->items[0]);
	strings_extend(&forking->made, stacks);
	if (forking->made.count < forking->count) {
		request_next(forking);
		return;
	}
	status_await_request(&parts->status, parts->waiters, NULL, &forking->made, WAIT_STARTED,
			     forking->call.reply);
	forking_free(forking);
}

static void request_next(struct forking *forking)
{
	const struct record *record = forking->origin;
	const struct origin *origin = &record->release->terms.origin;
	const struct fork_source source = { forking->copy, record->clone, record->images };
	owned(char) name = name_of(forking->name, forking->count, forking->made.count + 1);
	owned(json) spec = stack_to_json(record->release->spec);
	scoped(pairs) secrets = { 0 };
	const struct submission_order order = {
		.input = { .name = name, .fork_of = spec },
		.actor = origin->kind == ORIGIN_REQUEST ? origin->actor :
							  forking->call.caller->actor,
		.api_key = origin->api_key,
		.revision = record->release->revision,
		.commits = &record->release->sources.commits,
		.fork = &source,
		.fork_origin = record->name,
		.secrets = &secrets,
		.checkout = record->release->terms.checkout,
		.confirm = confirm_caller,
		.done = on_requested,
		.context = forking,
	};
	scoped(error) err = { 0 };

	json_object_del(spec, "name");
	json_object_del(spec, "slices");
	json_object_del(spec, "gateways");
	if (request_secrets_load(forking->call.parts->setup->data_dir, record->release, &secrets,
				 &err) < 0 ||
	    submissions_add(tracker_submissions(forking->call.parts->tracker), &order, &err) < 0)
		fail(forking, &err);
}

static void on_copied(void *context, const json_t *operation, const struct error *failure)
{
	struct forking *forking = context;
	const struct continued_call *call = &forking->call;
	const struct record *record = NULL;
	scoped(error) err = { 0 };

	if (continuation_check(call->parts, operation, failure, &err) < 0 ||
	    (call->caller->incarnation ? turn_access_confirm(call->parts, call->caller, &err) :
					 caller_check(call->parts, call->caller, ACCESS_OWNER,
						      call->stack, &err)) < 0 ||
	    ledger_require_record(call->parts->ledger, call->stack, &record, &err) < 0) {
		fail(forking, &err);
		return;
	}
	forking->origin = record_copy(record);
	request_next(forking);
}

static bool is_abandoned(const void *context)
{
	const struct forking *forking = context;

	return reply_is_abandoned(&forking->call.reply);
}

/* The requests check this again. It comes first here, so that no stack is paused in vain. */
static int check_names(const struct call *call, const char *name, unsigned count, struct error *err)
{
	for (unsigned number = 1; name && number <= count; number++) {
		owned(char) each = name_of(name, count, number);

		if (name_check(each, err) < 0)
			return -1;
		if (ledger_record(call->parts->ledger, each))
			return error_set(err, FAULT_INPUT, "stack name '%s' is already taken",
					 each);
	}
	return 0;
}

int post_fork(const struct call *call, struct error *err)
{
	const json_t *given = json_object_get(call->body, "count");
	int64_t count = given && !json_is_null(given) ? json_integer_value(given) : 1;
	const char *name = NULL;

	if (count < 1 || count > LIMIT_SLICES)
		return error_set(err, FAULT_USAGE, "'count' takes a number from 1 to %d",
				 LIMIT_SLICES);
	if (json_allow_text(call->body, "name", &name, err) < 0 ||
	    check_names(call, name, (unsigned)count, err) < 0)
		return -1;

	struct forking *forking = xalloc(sizeof(*forking));
	struct action *action = action_new(ACTION_FORK, call->parameter, call->actor, NULL);

	*forking = (struct forking){ call_continued(call), text_copy(name), (unsigned)count,
				     upkeep_hold_copy(call->parts->upkeep) };
	forking->call.stack = text_copy(call->parameter);
	action->copy = text_copy(forking->copy);
	action->forks = forking->count;
	action->why = text_format("for %u fork%s", forking->count, plural(forking->count));
	scheduler_submit(call->parts->scheduler, action,
			 (struct reply){ on_copied, is_abandoned, forking });
	return 0;
}
