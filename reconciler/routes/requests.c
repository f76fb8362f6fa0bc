/* Asking for a stack, and giving it up. */
#include "desired/requests.h"

#include "base/text.h"
#include "git/ancestry.h"
#include "git/merge.h"
#include "routes/handlers.h"
#include "status/awaited.h"

/* A request on its way in. The caller lasts until the reply, but the body does not. */
struct application {
	const struct route_parts *parts;
	json_t *body;
	const struct caller *caller;
	struct reply reply;
	bool waits;
};

static void application_free(struct application *application)
{
	json_decref(application->body);
	free(application);
}

DEFINE_OWNED(application)

static int submit(const struct application *application, const char *revision, struct error *err)
{
	const struct route_parts *parts = application->parts;
	const json_t *body = application->body;
	const struct caller *caller = application->caller;
	const struct request_order order = {
		.wish = { json_get_text(body, "spec"), json_get_text(body, "file"),
			  json_get_text(body, "name"), json_get_text(body, "parent"),
			  json_get_text(body, "ttl") },
		.actor = caller->actor,
		.api_key = caller->key_id,
		.parents = caller->admin ? NULL : &caller->parents,
		.revision = revision,
	};
	scoped(strings) stacks = { 0 };

	if (requests_submit(tracker_requests(parts->tracker), &order, &stacks, err) < 0)
		return -1;
	status_await_request(&parts->status, parts->waiters,
			     requests_id(tracker_requests(parts->tracker), stacks.items[0]),
			     &stacks, application->waits ? WAIT_STARTED : WAIT_RECORDED,
			     application->reply);
	return 0;
}

/* The audit branches are in the same repository, and must not become a stack's source. */
static int check_kinship(const struct route_parts *parts, const char *revision, struct error *err)
{
	owned(char) base = NULL;

	if (!tracker_main(parts->tracker))
		return 0;
	if (repo_merge_base(ledger_repo(parts->ledger), tracker_main(parts->tracker)->revision,
			    revision, &base, err) < 0)
		return -1;
	return base ? 0 :
		      error_set(err, FAULT_INPUT, "commit %.7s shares no history with branch %s",
				revision, parts->setup->settings.branch);
}

/* Git's own words name the remote, which only an administrator is told. */
static void refuse_ref(const struct application *application, const struct error *failure)
{
	const char *ref = json_get_text(application->body, "ref");
	scoped(error) plain = { 0 };

	if (failure->kind == FAULT_MISSING)
		error_set(&plain, FAULT_MISSING, "the repository has no branch or commit '%s'",
			  ref);
	else
		error_set(&plain, FAULT_PASSING, "cannot get '%s' from the repository", ref);
	reply_error(&application->reply, application->caller->admin ? failure : &plain);
}

static void on_fetched(void *context, const json_t *resolved, const struct error *failure)
{
	owned(application) application = context;
	const char *revision = json_get_text(resolved, "revision");
	scoped(error) err = { 0 };

	if (failure)
		refuse_ref(application, failure);
	else if (caller_confirm(application->parts, application->caller, &err) < 0 ||
		 check_kinship(application->parts, revision, &err) < 0 ||
		 submit(application, revision, &err) < 0)
		reply_error(&application->reply, &err);
}

/* An expression such as ":/text" would search the audit trail, and on the loop's time. */
static int check_ref(const struct caller *caller, const char *ref, struct error *err)
{
	if (!ref || caller->admin || text_equal(ref, "HEAD") || repo_is_branch_name(ref))
		return 0;
	return error_set(err, FAULT_USAGE,
			 "'ref' takes the name of a branch or the id of a commit");
}

int post_stack(const struct call *call, struct error *err)
{
	static const char *const keys[] = { "spec", "file", "name", "parent", "ttl", "ref" };
	const char *ref = json_get_text(call->body, "ref"), *checked = NULL;
	bool waits = true;

	if (call_allow_flag(call, "wait", &waits, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (call_allow_text(call, keys[i], &checked, err) < 0)
			return -1;
	if (!json_get_text(call->body, "spec") && !json_get_text(call->body, "parent"))
		return error_set(err, FAULT_USAGE, "the request needs 'spec' or 'parent'");
	if (check_ref(call->caller, ref, err) < 0)
		return -1;

	owned(application) application = xalloc(sizeof(*application));

	*application = (struct application){ call->parts, json_deep_copy(call->body), call->caller,
					     call->reply, waits };
	if (!ref)
		return submit(application, NULL, err);
	tracker_resolve(call->parts->tracker, ref,
			(struct reply){ on_fetched, .context = take(application) });
	return 0;
}

/* Whoever names the request itself means all of its stacks. */
static int check_alone(const struct route_parts *parts, const char *id, const char *name,
		       struct error *err)
{
	scoped(strings) stacks = { 0 };

	if (tracker_require_main(parts->tracker, err) < 0)
		return -1;
	requests_list_stacks(tracker_requests(parts->tracker), id, &stacks);
	if (stacks.count < 2 || !strings_contain(&stacks, name))
		return 0;

	owned(char) listed = strings_join(&stacks, ", ");

	error_set(err, FAULT_INPUT,
		  "stack '%s' is one of %zu slices, which can only be erased together: %s", name,
		  stacks.count, listed);
	return error_hint(err, "set 'all' to true to erase them all");
}

int delete_stack(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	owned(char) id = text_copy(requests_id(tracker_requests(parts->tracker), call->parameter));
	scoped(strings) stacks = { 0 };
	bool all = true;

	if (call_allow_flag(call, "all", &all, err) < 0 ||
	    (id && !all && check_alone(parts, id, call->parameter, err) < 0) ||
	    requests_withdraw(tracker_requests(parts->tracker), call->parameter, call->actor,
			      "on request", &stacks, err) < 0)
		return -1;
	status_await_request(&parts->status, parts->waiters, id, &stacks, WAIT_SETTLED,
			     call->reply);
	return 0;
}
