#include "status/awaited.h"

#include "base/text.h"

struct pending_reply {
	const struct status_sources *sources;
	struct reply reply;
};

DEFINE_OWNED_AS(pending_reply, struct pending_reply, free)

static struct pending_reply *pending_reply_new(const struct status_sources *sources,
					       struct reply reply)
{
	struct pending_reply *pending = xalloc(sizeof(*pending));

	*pending = (struct pending_reply){ sources, reply };
	return pending;
}

static void on_synced(const struct wait *wait, const json_t *operations,
		      const struct error *failure, void *context)
{
	owned(pending_reply) pending = context;
	const char *stack = wait->stacks.count > 0 ? wait->stacks.items[0] : NULL;
	scoped(error) unknown = { 0 };

	/* The name of a stack that was just removed, or whose spec may be invalid, is no typo. */
	if (!failure && stack && json_array_size(operations) == 0 &&
	    !status_has_git_errors(pending->sources) &&
	    status_check_name(pending->sources, stack, &unknown) < 0)
		failure = &unknown;
	if (failure) {
		reply_error(&pending->reply, failure);
		return;
	}

	json_t *status = status_report(pending->sources, stack);

	json_object_set(status, "operations", (json_t *)operations);
	reply_result(&pending->reply, status);
}

void status_await_sync(const struct status_sources *sources, struct waiters *waiters,
		       const struct sync_options *options, struct reply reply)
{
	scoped(wait) wait = { WAIT_SYNCED, .fetch = options->fetch, .retry = options->retry };

	if (options->stack)
		strings_add(&wait.stacks, options->stack);
	waiters_add(waiters, &wait, on_synced, pending_reply_new(sources, reply));
}

static int report_request(const struct status_sources *sources, const struct wait *wait,
			  json_t **out, struct error *err)
{
	owned(json) stacks = json_array();
	scoped(strings) gone = { 0 };

	list_each (name, &wait->stacks) {
		if (!wait_covers(wait, sources->tracker, *name)) {
			strings_add(&gone, *name);
			continue;
		}

		owned(json) status = status_report(sources, *name);

		json_array_extend(stacks, json_object_get(status, "stacks"));
	}
	if (gone.count > 0 && wait->goal != WAIT_SETTLED)
		return error_set(err, FAULT_INPUT,
				 "the request for '%s' was withdrawn before it was ready",
				 gone.items[0]);
	*out = json_pack("{sO}", "stacks", stacks);
	if (wait->goal == WAIT_SETTLED)
		json_object_set_new(*out, "erased", json_from_strings(&gone));
	return 0;
}

static void on_request_reached(const struct wait *wait, const json_t *operations UNUSED,
			       const struct error *failure, void *context)
{
	owned(pending_reply) pending = context;
	scoped(error) err = { 0 };
	json_t *result = NULL;

	if (!failure && report_request(pending->sources, wait, &result, &err) == 0)
		reply_result(&pending->reply, result);
	else
		reply_error(&pending->reply, failure ? failure : &err);
}

void status_await_request(const struct status_sources *sources, struct waiters *waiters,
			  const char *request, const struct strings *stacks, enum wait_goal goal,
			  struct reply reply)
{
	scoped(wait) wait = { goal, .request = text_copy(request) };

	strings_extend(&wait.stacks, stacks);
	waiters_add(waiters, &wait, on_request_reached, pending_reply_new(sources, reply));
}
