#include "routes/key_changes.h"

#include "base/text.h"
#include "spec/fields/name.h"

/* One change of the keyring, between its two commits. */
struct key_change {
	const struct route_parts *parts;
	struct action *action;
	struct pairs trailers;
	uint64_t operation;
};

static void key_change_release(struct key_change *change)
{
	action_free(change->action);
	pairs_release(&change->trailers);
}

/* Takes `why`. */
static int begin(struct key_change *change, const char *name, const char *actor, char *why,
		 struct error *err)
{
	struct ledger *ledger = change->parts->ledger;

	change->action = action_new(ACTION_KEY, NULL, actor, NULL);
	change->action->why = why;
	pairs_set(&change->trailers, "Paddock-Key", name);
	change->operation = ledger_begin(ledger, change->action, &change->trailers);
	return ledger_flush(ledger, err);
}

/* Passes the result on. The next pass flushes, or says why it cannot. */
static int end(const struct key_change *change, int result, const struct error *err)
{
	const struct outcome outcome = { .result = result < 0 ? RESULT_FAILED : RESULT_OK,
					 .summary = result < 0 ? err->text : change->action->why };

	ledger_end(change->parts->ledger, change->operation, change->action, &outcome,
		   &change->trailers);
	loop_wake(change->parts->loop);
	return result;
}

static int check(const struct keyring *keyring, const struct key_request *request,
		 struct error *err)
{
	if (name_check(request->name, err) < 0)
		return -1;
	list_each (parent, request->parents)
		if (name_check(*parent, err) < 0)
			return error_wrap(err, "bad parent");
	if (request->admin && request->parents->count > 0)
		return error_set(err, FAULT_USAGE,
				 "an administrator's key cannot be limited to parents");
	if (!map_get(&keyring->keys, request->name))
		return 0;
	error_set(err, FAULT_INPUT, "there is already a key '%s'", request->name);
	return error_hint(err, "choose another name, or revoke that one");
}

static char *describe(const struct key_request *request)
{
	owned(char) parents = strings_join(request->parents, ", ");

	if (request->admin)
		return text_format("create key '%s', for an administrator", request->name);
	return text_format("create key '%s', for children of %s", request->name,
			   *parents ? parents : "no stack");
}

int keys_create(const struct route_parts *parts, const struct key_request *request, json_t **out,
		struct error *err)
{
	scoped(key_change) change = { parts };
	owned(char) secret = NULL;

	if (check(parts->keyring, request, err) < 0)
		return -1;

	int result = begin(&change, request->name, request->actor, describe(request), err);

	if (result == 0)
		result = keyring_add(parts->keyring, request->name, request->admin,
				     request->parents, &secret, err);
	if (end(&change, result, err) < 0)
		return -1;
	*out = api_key_to_json(map_get(&parts->keyring->keys, request->name));
	json_object_set_new(*out, "key", json_text(secret));
	return 0;
}

int keys_revoke(const struct route_parts *parts, const char *name, const char *actor,
		struct error *err)
{
	scoped(key_change) change = { parts };
	scoped(error) recorded_later = { 0 };

	if (!map_get(&parts->keyring->keys, name))
		return error_set(err, FAULT_MISSING, "there is no key '%s'", name);
	begin(&change, name, actor, text_format("revoke key '%s'", name), &recorded_later);
	return end(&change, keyring_remove(parts->keyring, name, err), err);
}
