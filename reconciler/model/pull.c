#include "model/pull.h"

#include "base/text.h"

void pull_copy(struct pull *copy, const struct pull *pull)
{
	*copy = *pull;
	copy->key = text_copy(pull->key);
	copy->branch = text_copy(pull->branch);
	copy->head = text_copy(pull->head);
	copy->actor = text_copy(pull->actor);
}

bool pull_equal(const struct pull *a, const struct pull *b)
{
	return text_equal(a->key, b->key) && text_equal(a->head, b->head) &&
	       text_equal(a->branch, b->branch) && a->unlisted_bot == b->unlisted_bot &&
	       a->may_run == b->may_run;
}

void pull_release(struct pull *pull)
{
	free(pull->key);
	free(pull->branch);
	free(pull->head);
	free(pull->actor);
	*pull = (struct pull){ 0 };
}

void pulls_release(struct pulls *pulls)
{
	list_each (pull, pulls)
		pull_release(pull);
	free(pulls->items);
	*pulls = (struct pulls){ 0 };
}

json_t *pull_to_json(const struct pull *pull)
{
	return json_pack("{so si so so so sb sb sb}", "key", json_text(pull->key), "number",
			 (int)pull->number, "branch", json_text(pull->branch), "head",
			 json_text(pull->head), "actor", json_text(pull->actor), "fork", pull->fork,
			 "unlisted_bot", pull->unlisted_bot, "may_run", pull->may_run);
}

int pulls_from_json(const json_t *array, struct pulls *pulls, struct error *err)
{
	if (!json_is_array(array))
		return error_set(err, FAULT_INPUT, "there is no list of pull requests");
	json_each (json, array) {
		struct pull *pull = list_add(pulls);

		*pull = (struct pull){
			.key = text_copy(json_get_text(json, "key")),
			.number = (unsigned)json_get_number(json, "number"),
			.branch = text_copy(json_get_text(json, "branch")),
			.head = text_copy(json_get_text(json, "head")),
			.actor = text_copy(json_get_text(json, "actor")),
			.fork = json_get_flag(json, "fork"),
			.unlisted_bot = json_get_flag(json, "unlisted_bot"),
			.may_run = json_get_flag(json, "may_run"),
		};
		if (!pull->key || !pull->actor || !text_is_hex(pull->head))
			return error_set(err, FAULT_INPUT,
					 "a pull request in the list is incomplete");
	}
	return 0;
}
