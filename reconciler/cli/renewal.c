#include "cli/renewal.h"

#include "base/text.h"
#include "cli/client/client.h"

void renewal_release(struct renewal *renewal)
{
	json_decref(take(renewal->status));
}

static const json_t *only_stack(const json_t *status)
{
	return json_array_get(json_object_get(status, "stacks"), 0);
}

int renewal_request(const struct invocation *cli, const char *stack, struct renewal *renewal,
		    struct error *err)
{
	owned(json) sync = json_pack("{so sb}", "stack", json_text(stack), "fetch", false);
	owned(json) before = NULL;

	if (client_call_stack(cli, "GET", stack, "", NULL, &before, err) < 0 ||
	    client_operate(cli, stack, "/renew", NULL, NULL, err) < 0 ||
	    client_call(cli, "POST", "/v1/sync", sync, &renewal->status, err) < 0)
		return -1;
	if (!only_stack(renewal->status) && !json_get_text(renewal->status, "revision")) {
		error_set(err, FAULT_TRANSIENT,
			  "stack '%s' is renewed, but cannot start until the repository is read",
			  stack);
		return error_hint(err, "'paddock sync' says what is wrong");
	}
	if (!only_stack(renewal->status))
		return error_set(err, FAULT_INPUT, "stack '%s' is no longer asked for, and is gone",
				 stack);

	/* Comparing incarnations also notices an expiry just before the renewal. */
	const char *old = json_get_text(only_stack(before), "incarnation");
	const char *new = json_get_text(only_stack(renewal->status), "incarnation");
	const json_t *removed = json_object_get(before, "removed");

	json_each (data, removed)
		renewal->has_kept_data = renewal->has_kept_data ||
					 text_equal(json_get_text(data, "incarnation"), new);
	renewal->afresh = !renewal->has_kept_data && (!old || !text_equal(old, new));
	return 0;
}

char *renewal_notice(const struct renewal *renewal)
{
	const json_t *stack = only_stack(renewal->status);

	if (renewal->has_kept_data)
		return text_format("stack %s had expired, and is back with the data that was kept",
				   json_get_text(stack, "name"));
	if (!renewal->afresh)
		return NULL;
	return text_format(
		"stack %s had expired, and its data was erased: this is a new, empty stack%s",
		json_get_text(stack, "name"),
		json_get_text(stack, "snapshot_at") ?
			", but for a fresh copy of its parent's state" :
			"");
}
