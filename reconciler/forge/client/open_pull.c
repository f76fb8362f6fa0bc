#include "forge/client/open_pull.h"

#include "base/text.h"
#include "forge/client/branch.h"
#include "forge/client/call.h"

/* A fork's branch may have any name, so only this repository's counts. */
static int find_open(struct forge *forge, const struct new_pull *wanted, unsigned *number,
		     bool *moved, struct error *err)
{
	scoped(pulls) pulls = { 0 };
	scoped(error) ignored = { 0 };
	scoped(strings) bases = { 0 };

	strings_add(&bases, wanted->base);
	if (forge->operations->list_pulls(forge, &bases, NULL, &pulls, &ignored, err) < 0)
		return -1;
	list_each (pull, &pulls) {
		if (pull->fork || !text_equal(pull->branch, wanted->branch))
			continue;
		if (text_equal(pull->head, PULL_HEAD_UNKNOWN))
			return error_set(err, FAULT_TRANSIENT, "the forge names no head for #%u",
					 pull->number);
		*number = pull->number;
		*moved = wanted->head && !text_equal(pull->head, wanted->head);
	}
	return 0;
}

int open_pull(struct forge *forge, const struct new_pull *wanted, unsigned *number, bool *moved,
	      struct error *err)
{
	owned(json) body = json_pack("{ss ss so so}", "base", wanted->base, "head", wanted->branch,
				     "title", json_text(wanted->title), "body",
				     json_text(wanted->body));
	bool lags = false;
	scoped(call) call = { .method = "POST", .path = "pulls", .body = body };

	*number = 0;
	*moved = false;
	if (find_open(forge, wanted, number, moved, err) < 0 ||
	    (*moved && branch_is_at(forge, wanted->branch, wanted->head, &lags, err) < 0))
		return -1;
	if (lags)
		return error_set(err, FAULT_TRANSIENT, "#%u does not show the last push yet",
				 *number);
	if (*number)
		return 0;
	if (call_make(forge, &call, err) < 0)
		return error_wrap(err, "cannot open a pull request");
	*number = (unsigned)json_get_number(call.result, "number");
	return *number ? 0 : error_set(err, FAULT_TRANSIENT, "the forge's answer has no number");
}
