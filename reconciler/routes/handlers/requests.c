/* The routes that request a stack, and withdraw that request. */
#include "desired/requests.h"

#include "base/text.h"
#include "desired/submissions.h"
#include "routes/handlers.h"
#include "secrets/request_secrets.h"
#include "status/awaited.h"

/* A POST that is not answered yet. It copies the body, which is freed when the handler returns. */
struct pending_post {
	const struct route_parts *parts;
	json_t *body;
	const struct caller *caller;
	struct reply reply;
	bool waits;
	struct pairs secrets;
};

static void pending_post_free(struct pending_post *post)
{
	json_decref(post->body);
	pairs_release(&post->secrets);
	free(post);
}

DEFINE_OWNED(pending_post)

/* The caller's key may have been revoked while the request was being read. */
static int confirm_caller(void *context, struct error *err)
{
	const struct pending_post *post = context;

	return caller_confirm(post->parts, post->caller, err);
}

static void on_submitted(const struct strings *stacks, struct error *failure, void *context)
{
	owned(pending_post) post = context;
	const struct route_parts *parts = post->parts;

	if (failure)
		reply_error(&post->reply, failure);
	else
		status_await_request(
			&parts->status, parts->waiters,
			requests_id(tracker_requests(parts->tracker), stacks->items[0]), stacks,
			post->waits ? WAIT_STARTED : WAIT_RECORDED, post->reply);
}

/* Takes ownership of the post, which is answered now or later. */
static void submit(struct pending_post *post, const char *revision)
{
	const json_t *body = post->body;
	const struct caller *caller = post->caller;
	const struct submission_order order = {
		.input = { json_get_text(body, "spec"), json_get_text(body, "file"),
			   json_get_text(body, "name"), json_get_text(body, "parent"),
			   json_get_text(body, "ttl") },
		.actor = caller->actor,
		.api_key = caller->key_id,
		.parents = caller->admin ? NULL : &caller->rights.parents,
		.revision = revision,
		.secrets = &post->secrets,
		.checkout = json_get_flag(body, "checkout"),
		.confirm = confirm_caller,
		.done = on_submitted,
		.context = post,
	};
	scoped(error) err = { 0 };

	if (submissions_add(tracker_submissions(post->parts->tracker), &order, &err) < 0)
		on_submitted(NULL, &err, post);
}

/* The failure's text names the remote, so only an administrator gets it. */
static void refuse_ref(const struct pending_post *post, const struct error *failure)
{
	const char *ref = json_get_text(post->body, "ref");
	scoped(error) plain = { 0 };

	if (failure->kind == FAULT_MISSING)
		error_set(&plain, FAULT_MISSING, "the repository has no branch or commit '%s'",
			  ref);
	else
		error_set(&plain, FAULT_TRANSIENT, "cannot get '%s' from the repository", ref);
	reply_error(&post->reply, post->caller->admin ? failure : &plain);
}

static void on_fetched(void *context, const json_t *resolved, const struct error *failure)
{
	owned(pending_post) post = context;

	if (failure)
		refuse_ref(post, failure);
	else
		submit(take(post), json_get_text(resolved, "revision"));
}

/* An expression such as ":/text" would search the audit trail too, which a key may not read. */
static int check_ref(const struct caller *caller, const char *ref, struct error *err)
{
	if (!ref || caller->admin || text_equal(ref, "HEAD") || repo_is_branch_name(ref))
		return 0;
	return error_set(err, FAULT_USAGE,
			 "'ref' takes the name of a branch or the id of a commit");
}

/* With neither a spec nor a parent, a key that has just one parent can only mean that one. */
static int set_default_parent(json_t *body, const struct caller *caller, struct error *err)
{
	const struct strings *parents = &caller->rights.parents;
	owned(char) listed = strings_join(parents, ", ");

	if (json_get_text(body, "spec") || json_get_text(body, "parent"))
		return 0;
	if (parents->count == 1)
		return json_object_set_new(body, "parent", json_text(listed));
	error_set(err, FAULT_USAGE, "the request needs a spec or a parent");
	return parents->count ? error_hint(err, "this key's parents are %s", listed) : -1;
}

int post_stack(const struct call *call, struct error *err)
{
	static const char *const keys[] = { "spec", "file", "name", "parent", "ttl", "ref" };
	const char *ref = json_get_text(call->body, "ref"), *checked = NULL;
	const json_t *secrets = json_object_get(call->body, "secrets");
	bool waits = true, checkout = false;

	if (caller_check_requests(call->caller, err) < 0 ||
	    json_allow_flag(call->body, "checkout", &checkout, err) < 0 ||
	    json_allow_flag(call->body, "wait", &waits, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (json_allow_text(call->body, keys[i], &checked, err) < 0)
			return -1;

	owned(json) body = json_deep_copy(call->body);

	if (set_default_parent(body, call->caller, err) < 0 ||
	    check_ref(call->caller, ref, err) < 0)
		return -1;

	owned(pending_post) post = xalloc(sizeof(*post));

	*post = (struct pending_post){ call->parts, take(body), call->caller, call->reply, waits };
	if (request_secrets_from_json(secrets, &post->secrets, err) < 0)
		return -1;
	if (ref)
		tracker_resolve(call->parts->tracker, ref,
				(struct reply){ on_fetched, .context = take(post) });
	else
		submit(take(post), NULL);
	return 0;
}

/* Refuses to erase one slice alone. The name of the request itself stands for all of its stacks. */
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

/* The request would go, and its paused stack would stay with nobody to own it. */
static int refuse_paused(const struct route_parts *parts, const char *id, struct error *err)
{
	list_each (entry, ledger_records(parts->ledger)) {
		const struct record *record = entry->value;

		if (!record->paused ||
		    !text_equal(requests_id(tracker_requests(parts->tracker), record->name), id))
			continue;
		error_set(err, FAULT_INPUT, "stack '%s' is paused", record->name);
		return error_hint(err, "an administrator's 'paddock resume %s' comes first",
				  record->name);
	}
	return 0;
}

int delete_stack(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	owned(char) id = text_copy(requests_id(tracker_requests(parts->tracker), call->parameter));
	scoped(strings) stacks = { 0 };
	bool all = true;

	if (json_allow_flag(call->body, "all", &all, err) < 0 ||
	    (id && !all && check_alone(parts, id, call->parameter, err) < 0) ||
	    (id && refuse_paused(parts, id, err) < 0) ||
	    requests_withdraw(tracker_requests(parts->tracker), call->parameter, call->actor,
			      "on request", &stacks, err) < 0)
		return -1;
	status_await_request(&parts->status, parts->waiters, id, &stacks, WAIT_SETTLED,
			     call->reply);
	return 0;
}
