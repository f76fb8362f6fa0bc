/* The pull request of a workflow's run. */
#include "base/text.h"
#include "forge/client.h"

/* A fork's branch may have any name, so only this repository's counts. */
static int find_open(struct forge *forge, const struct forge_offer *offer, unsigned *number,
		     bool *moved, struct error *err)
{
	scoped(pulls) pulls = { 0 };
	scoped(error) ignored = { 0 };

	if (forge_list_pulls(forge, offer->base, NULL, &pulls, &ignored, err) < 0)
		return -1;
	list_each (pull, &pulls) {
		if (pull->fork || !text_equal(pull->branch, offer->branch))
			continue;
		if (text_equal(pull->head, PULL_HEAD_UNKNOWN))
			return error_set(err, FAULT_PASSING, "the forge names no head for #%u",
					 pull->number);
		*number = pull->number;
		*moved = offer->head && !text_equal(pull->head, offer->head);
	}
	return 0;
}

int forge_offer(struct forge *forge, const struct forge_offer *offer, unsigned *number, bool *moved,
		struct error *err)
{
	owned(json) body = json_pack("{ss ss so so}", "base", offer->base, "head", offer->branch,
				     "title", json_text(offer->title), "body",
				     json_text(offer->body));
	scoped(call) call = { .method = "POST", .path = "pulls", .body = body };

	*number = 0;
	*moved = false;
	if (find_open(forge, offer, number, moved, err) < 0)
		return -1;
	if (*number)
		return 0;
	if (call_make(forge, &call, err) < 0)
		return error_wrap(err, "cannot open a pull request");
	*number = (unsigned)json_get_number(call.result, "number");
	return *number ? 0 : error_set(err, FAULT_PASSING, "the forge's answer has no number");
}
