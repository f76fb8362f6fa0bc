#include "routes/caller.h"

#include <string.h>

#include "base/text.h"
#include "base/user.h"
#include "desired/requests.h"
#include "ledger/log_source.h"
#include "routes/run_stack_access.h"
#include "routes/signin/sign_ins.h"
#include "scheduler/preconditions.h"
#include "status/origin_status.h"

#define SCHEME "Bearer "

/* The user id identifies the stack, since no process outside a stack runs under its id. */
static int identify_stack(const struct route_parts *parts, uid_t uid, struct caller *caller,
			  struct error *err)
{
	list_each (entry, ledger_records(parts->ledger)) {
		const struct record *record = entry->value;

		if (!record_is_live(record) || record->uid != uid ||
		    !record->release->spec->control)
			continue;
		if (require_running_record(parts->ledger, record->name, &record, err) < 0)
			return -1;
		caller->actor = text_format("stack:%s", record->name);
		caller->incarnation = text_copy(record->incarnation);
		return 0;
	}
	return error_set(err, FAULT_DENIED, "this socket is for stacks with 'control: true'");
}

static void take_key(struct caller *caller, const struct api_key *key)
{
	caller->actor = text_format("key:%s", key->name);
	caller->admin = key->rights.role == ROLE_ADMIN;
	caller->key_id = text_copy(key->id);
	caller->expires = key->expires;
	rights_copy(&caller->rights, &key->rights);
}

/* What follows "Bearer " in the header; NULL if there is no such header. */
static const char *bearer_of(const char *authorization)
{
	if (!authorization || strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
		return NULL;
	return authorization + strlen(SCHEME);
}

void caller_renew_role(const struct route_parts *parts, struct caller *caller)
{
	caller->person = sign_ins_role(parts->sign_ins, caller->session_id);
	caller->admin = caller->person == PERSON_ADMIN;
}

static int identify_person(const struct route_parts *parts, const char *token,
			   struct caller *caller, struct error *err)
{
	const struct session *session = NULL;

	if (sign_ins_by_token(parts->sign_ins, token, &session, err) < 0)
		return -1;
	caller->actor = text_copy(session->actor);
	caller->session_id = text_copy(session->id);
	caller_renew_role(parts, caller);
	return 0;
}

static int identify_token(const struct route_parts *parts, const char *token, struct caller *caller,
			  struct error *err)
{
	const struct api_key *key = NULL;

	if (!token) {
		error_set(err, FAULT_DENIED, "this needs root, or a Bearer token");
		return error_hint(err, "use sudo, or set PADDOCK_API_KEY; over HTTP, trade an API "
				       "key for a token with POST /v1/install");
	}
	if (text_after(token, SESSION_TOKEN_PREFIX))
		return identify_person(parts, token, caller, err);
	if (keyring_by_token(parts->keyring, token, &key, err) < 0)
		return -1;
	take_key(caller, key);
	return 0;
}

int caller_identify_key(const struct route_parts *parts, const char *authorization,
			struct caller *caller, struct error *err)
{
	const char *secret = bearer_of(authorization);
	const struct api_key *key = NULL;

	if (!secret) {
		error_set(err, FAULT_DENIED, "this needs an API key, or a token of one");
		return error_hint(err, "send the header 'Authorization: Bearer KEY'");
	}
	if (!text_after(secret, API_KEY_PREFIX) || text_after(secret, SESSION_TOKEN_PREFIX))
		return identify_token(parts, secret, caller, err);
	if (keyring_by_secret(parts->keyring, secret, &key, err) < 0)
		return -1;
	take_key(caller, key);
	return 0;
}

int caller_identify(const struct route_parts *parts, enum entrance entrance,
		    const struct ucred *peer, const char *authorization, struct caller *caller,
		    struct error *err)
{
	if (entrance == ENTRANCE_CONTROL)
		return identify_stack(parts, peer->uid, caller, err);
	if (entrance != ENTRANCE_ROOT || authorization)
		return identify_token(parts, bearer_of(authorization), caller, err);
	caller->actor = user_actor(peer->uid, peer->pid);
	caller->root = caller->admin = true;
	return 0;
}

/* The session itself goes on after a demotion, so the caller is told to ask again. */
static int confirm_person(const struct route_parts *parts, const struct caller *caller,
			  struct error *err)
{
	if (!parts->sign_ins)
		return error_set(err, FAULT_TRANSIENT, "the reconciler is stopping");
	if (sign_ins_confirm(parts->sign_ins, caller->session_id, err) < 0)
		return -1;

	enum person_role role = sign_ins_role(parts->sign_ins, caller->session_id);

	if (role >= caller->person)
		return 0;
	return error_set(err, FAULT_TRANSIENT, "the role of %s has just changed to %s",
			 caller->actor, person_role_name(role));
}

int caller_confirm(const struct route_parts *parts, const struct caller *caller, struct error *err)
{
	const struct api_key *key = NULL;

	if (caller->session_id)
		return confirm_person(parts, caller, err);
	return caller->key_id ? keyring_by_id(parts->keyring, caller->key_id, &key, err) : 0;
}

void caller_release(struct caller *caller)
{
	free(caller->actor);
	free(caller->key_id);
	rights_release(&caller->rights);
	free(caller->incarnation);
	free(caller->session_id);
}

static bool owns(const struct route_parts *parts, const struct caller *caller, const char *stack)
{
	return caller->admin || (caller->key_id && stack &&
				 text_equal(requests_owner(tracker_requests(parts->tracker), stack),
					    caller->key_id));
}

/* A stack that waits for its parent or for a build has no record yet. NULL if there is none. */
static const struct release *find_release(const struct route_parts *parts, const char *stack)
{
	const struct record *record = ledger_record(parts->ledger, stack);
	const struct desired *desired = tracker_desired(parts->tracker);

	if (record)
		return record->release;
	return desired ? map_get(&desired->releases, stack) : NULL;
}

bool stack_is_preview(const struct route_parts *parts, const char *stack)
{
	const struct release *release = stack ? find_release(parts, stack) : NULL;

	return release && release->terms.origin.kind == ORIGIN_PULL;
}

/* Whether the key has that role, and the stack is a preview of one of its parents. */
static bool covers_preview(const struct route_parts *parts, const struct caller *caller,
			   enum role role, const char *stack)
{
	const struct release *release = stack ? find_release(parts, stack) : NULL;
	const char *parent = release ? release->spec->parent : NULL;

	return caller->rights.role == role && parent && release->terms.origin.kind == ORIGIN_PULL &&
	       strings_contain(&caller->rights.parents, parent);
}

static bool operates(const struct route_parts *parts, const struct caller *caller,
		     const char *stack)
{
	return owns(parts, caller, stack) || covers_preview(parts, caller, ROLE_DEVELOPER, stack) ||
	       (caller->person == PERSON_DEVELOPER && stack_is_preview(parts, stack));
}

static bool is_stack(const struct route_parts *parts, const struct caller *caller,
		     const char *stack)
{
	const struct record *record = stack ? ledger_record(parts->ledger, stack) : NULL;

	return caller->incarnation && record &&
	       text_equal(record->incarnation, caller->incarnation);
}

/* The stack is of a run that the caller's key has started, or a fork that its turns have made. */
static bool shares_run(const struct route_parts *parts, const struct caller *caller,
		       const char *stack)
{
	const struct record *record = stack ? ledger_record(parts->ledger, stack) : NULL;

	return record &&
	       (run_stack_is_of_key(parts->ledger, record->incarnation, caller->key_id) ||
		run_stack_is_fork_of(parts->ledger, record->incarnation, caller->incarnation));
}

bool caller_sees_all(const struct caller *caller)
{
	return caller->admin || caller->session_id ||
	       (caller->rights.role == ROLE_VIEWER && caller->rights.parents.count == 0);
}

static bool sees(const struct route_parts *parts, const struct caller *caller, const char *stack)
{
	return caller_sees_all(caller) || operates(parts, caller, stack) ||
	       is_stack(parts, caller, stack) ||
	       covers_preview(parts, caller, ROLE_VIEWER, stack) ||
	       shares_run(parts, caller, stack);
}

static bool may(const struct route_parts *parts, const struct caller *caller, enum access access,
		const char *stack)
{
	switch (access) {
	case ACCESS_ROOT:
		return caller->root;
	case ACCESS_ADMIN:
		return caller->admin;
	case ACCESS_OWNER:
		return owns(parts, caller, stack);
	case ACCESS_DEVELOPER:
		return operates(parts, caller, stack);
	case ACCESS_INSIDE:
		return operates(parts, caller, stack) || is_stack(parts, caller, stack);
	case ACCESS_VIEWER:
		return sees(parts, caller, stack);
	case ACCESS_KEY:
		return caller->root || caller->key_id;
	case ACCESS_KNOWN:
		return caller->actor != NULL;
	case ACCESS_SIGNED:
	case ACCESS_OPEN:
		break;
	}
	return !caller->incarnation;
}

static int refuse_viewer(struct error *err)
{
	return error_set(err, FAULT_DENIED, "a viewer's key may only read status and logs");
}

int caller_check(const struct route_parts *parts, const struct caller *caller, enum access access,
		 const char *stack, struct error *err)
{
	if (may(parts, caller, access, stack))
		return 0;
	if (caller->incarnation)
		return error_set(
			err, FAULT_DENIED,
			"a stack may ask only for its own status, logs, service and verify, "
			"and in a turn for the actions of a turn");
	if (access == ACCESS_ROOT)
		return error_set(err, FAULT_DENIED, "only root on the host may do this");
	if (access == ACCESS_ADMIN || !stack)
		return error_set(err, FAULT_DENIED, "only an administrator may do this");
	if (caller->rights.role == ROLE_VIEWER && access != ACCESS_VIEWER)
		return refuse_viewer(err);
	if (shares_run(parts, caller, stack)) {
		error_set(err, FAULT_DENIED,
			  "'%s' is a run's stack, which its key may only look at", stack);
		return error_hint(err, "'paddock workflow stop RUN' stops the run");
	}
	if (sees(parts, caller, stack))
		return error_set(err, FAULT_DENIED,
				 "'%s' is a preview, and only an administrator may do this to one",
				 stack);
	error_set(err, FAULT_DENIED, "this key has no stack '%s'", stack);
	return error_hint(err, "'paddock status' lists the stacks that it has");
}

int caller_check_requests(const struct caller *caller, struct error *err)
{
	return caller->rights.role == ROLE_VIEWER ? refuse_viewer(err) : 0;
}

int caller_check_workflow(const struct caller *caller, const char *workflow, struct error *err)
{
	if (caller->admin || strings_contain(&caller->rights.workflows, workflow))
		return 0;
	error_set(err, FAULT_DENIED, "this key may not start workflow '%.60s'", workflow);
	return error_hint(err, "an administrator allows that with 'paddock key create --workflow'");
}

int caller_check_logs(const struct route_parts *parts, const struct caller *caller,
		      enum access access, const char *stack, struct error *err)
{
	scoped(log_source) source = { 0 };

	if (!caller->key_id || may(parts, caller, access, stack))
		return caller_check(parts, caller, access, stack, err);
	if (log_source_find(parts->setup->data_dir, stack, ledger_record(parts->ledger, stack),
			    &source, err) == 0 &&
	    (text_equal(source.api_key, caller->key_id) ||
	     run_stack_is_of_key(parts->ledger, source.incarnation, caller->key_id)))
		return 0;
	return error_set(err, FAULT_DENIED, "this key has no stack '%s', and no logs of one",
			 stack);
}

/* Filters a list whose items name a stack under `key`. */
static json_t *visible_items(const struct route_parts *parts, const struct caller *caller,
			     const json_t *items, const char *key)
{
	json_t *visible = json_array();

	json_each (item, items)
		if (sees(parts, caller, json_get_text(item, key)))
			json_array_append_new(visible, origin_status_without_forge(item));
	return visible;
}

/* The view is built from the members to keep, so a new member of the status starts hidden. */
json_t *caller_view(const struct route_parts *parts, const struct caller *caller,
		    const json_t *result)
{
	const json_t *stacks = json_object_get(result, "stacks");
	const json_t *operations = json_object_get(result, "operations");

	if (caller->admin || caller->session_id || !stacks)
		return json_incref((json_t *)result);

	json_t *view = json_pack("{sn s[] so}", "revision", "errors", "stacks",
				 visible_items(parts, caller, stacks, "name"));

	if (operations)
		json_object_set_new(view, "operations",
				    visible_items(parts, caller, operations, "stack"));
	/* `erased` needs no filter: it names the stacks of one request, which the caller owned. */
	if (json_object_get(result, "erased"))
		json_object_set(view, "erased", json_object_get(result, "erased"));
	return view;
}
