#include "routes/caller.h"

#include <string.h>

#include "base/text.h"
#include "base/user.h"
#include "desired/requests.h"
#include "ledger/log_source.h"
#include "scheduler/preconditions.h"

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

static int identify_key(const struct route_parts *parts, const char *authorization,
			struct caller *caller, struct error *err)
{
	const struct api_key *key = NULL;

	if (!authorization || strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0) {
		error_set(err, FAULT_DENIED, "this needs root, or a Bearer token");
		return error_hint(err, "use sudo, or set PADDOCK_API_KEY; over HTTP, trade an API "
				       "key for a token with POST /v1/install");
	}
	if (keyring_by_token(parts->keyring, authorization + strlen(SCHEME), &key, err) < 0)
		return -1;
	caller->actor = text_format("key:%s", key->name);
	caller->admin = key->admin;
	caller->key_id = text_copy(key->id);
	strings_extend(&caller->parents, &key->parents);
	return 0;
}

int caller_identify(const struct route_parts *parts, enum entrance entrance,
		    const struct ucred *peer, const char *authorization, struct caller *caller,
		    struct error *err)
{
	if (entrance == ENTRANCE_CONTROL)
		return identify_stack(parts, peer->uid, caller, err);
	if (entrance != ENTRANCE_ROOT || authorization)
		return identify_key(parts, authorization, caller, err);
	caller->actor = user_actor(peer->uid, peer->pid);
	caller->root = caller->admin = true;
	return 0;
}

int caller_confirm(const struct route_parts *parts, const struct caller *caller, struct error *err)
{
	const struct api_key *key = NULL;

	return caller->key_id ? keyring_by_id(parts->keyring, caller->key_id, &key, err) : 0;
}

void caller_release(struct caller *caller)
{
	free(caller->actor);
	free(caller->key_id);
	strings_release(&caller->parents);
	free(caller->incarnation);
}

static bool owns(const struct route_parts *parts, const struct caller *caller, const char *stack)
{
	return caller->admin || (caller->key_id && stack &&
				 text_equal(requests_owner(tracker_requests(parts->tracker), stack),
					    caller->key_id));
}

static bool sees(const struct route_parts *parts, const struct caller *caller, const char *stack)
{
	const struct record *record = stack ? ledger_record(parts->ledger, stack) : NULL;

	if (caller->incarnation)
		return record && text_equal(record->incarnation, caller->incarnation);
	return owns(parts, caller, stack);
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
	case ACCESS_INSIDE:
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

int caller_check(const struct route_parts *parts, const struct caller *caller, enum access access,
		 const char *stack, struct error *err)
{
	if (may(parts, caller, access, stack))
		return 0;
	if (caller->incarnation)
		return error_set(
			err, FAULT_DENIED,
			"a stack may ask only for its own status, logs, service and verify");
	if (access == ACCESS_ROOT)
		return error_set(err, FAULT_DENIED, "only root on the host may do this");
	if (access == ACCESS_ADMIN || !stack)
		return error_set(err, FAULT_DENIED, "only an administrator may do this");
	error_set(err, FAULT_DENIED, "this key has no stack '%s'", stack);
	return error_hint(err, "'paddock status' lists the stacks that it has requested");
}

int caller_check_logs(const struct route_parts *parts, const struct caller *caller,
		      enum access access, const char *stack, struct error *err)
{
	scoped(log_source) source = { 0 };

	if (!caller->key_id || may(parts, caller, access, stack))
		return caller_check(parts, caller, access, stack, err);
	if (log_source_find(parts->setup->data_dir, stack, ledger_record(parts->ledger, stack),
			    &source, err) == 0 &&
	    text_equal(source.api_key, caller->key_id))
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
			json_array_append(visible, item);
	return visible;
}

/* The view is built from the members to keep, so a new member of the status starts hidden. */
json_t *caller_view(const struct route_parts *parts, const struct caller *caller,
		    const json_t *result)
{
	const json_t *stacks = json_object_get(result, "stacks");
	const json_t *operations = json_object_get(result, "operations");

	if (caller->admin || !stacks)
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
