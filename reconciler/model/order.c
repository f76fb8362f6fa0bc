#include "model/order.h"

#include "base/text.h"

static const char *const result_names[] = {
	[RESULT_STARTED] = "started",
	[RESULT_OK] = "ok",
	[RESULT_FAILED] = "failed",
	[RESULT_INTERRUPTED] = "interrupted",
};

const struct action_traits *order_traits(const struct order *order)
{
	return action_verb_traits(order->kind, order->verb);
}

bool order_restores(const struct order *order)
{
	return order_traits(order)->restores;
}

bool order_starts_services(const struct order *order)
{
	return order_traits(order)->starts_services;
}

const char *result_name(enum result result)
{
	return result_names[result];
}

bool result_from_name(const char *name, enum result *result)
{
	int index = text_index(name, result_names, ARRAY_SIZE(result_names));

	if (index >= 0)
		*result = (enum result)index;
	return index >= 0;
}

json_t *order_to_json(const struct order *order)
{
	json_t *json = json_object();

	json_object_set_new(json, "action", json_text(action_name(order->kind)));
	json_object_set_new(json, "data_dir", json_text(order->data_dir));
	json_object_set_new(json, "secrets_dir", json_text(order->secrets_dir));
	json_object_set_new(json, "host_capacity", capacity_to_numbers(&order->host_capacity));
	json_object_set_new(json, "stack", json_text(order->stack));
	if (order->record)
		json_object_set_new(json, "record", record_to_json(order->record));
	json_object_set_new(json, "snapshot", json_text(order->snapshot));
	json_object_set_new(json, "state", state_choice_to_json(&order->state));
	json_object_set_new(json, "forge_mints_tokens", json_boolean(order->forge_mints_tokens));
	json_object_set_new(json, "token_failure", json_text(order->token_failure));
	json_object_set_new(json, "registries", json_from_strings(&order->registries.allowed));
	json_object_set_new(json, "auth_file", json_text(order->registries.auth_file));
	json_object_set_new(json, "unpinned", json_from_strings(&order->unpinned));
	json_object_set_new(json, "stop_only", json_boolean(order->stop_only));
	json_object_set_new(json, "retry", json_boolean(order->retry));
	json_object_set_new(json, "verb", json_text(verb_name(order->verb)));
	json_object_set_new(json, "service", json_text(order->service));
	json_object_set_new(json, "replica", json_integer(order->replica));
	return json;
}

int order_from_json(const json_t *json, struct order *order, struct error *err)
{
	const json_t *record = json_object_get(json, "record");

	order->data_dir = text_copy(json_get_text(json, "data_dir"));
	order->secrets_dir = text_copy(json_get_text(json, "secrets_dir"));
	order->host_capacity = capacity_from_numbers(json_object_get(json, "host_capacity"));
	order->stack = text_copy(json_get_text(json, "stack"));
	order->snapshot = text_copy(json_get_text(json, "snapshot"));
	state_choice_from_json(json_object_get(json, "state"), &order->state);
	order->forge_mints_tokens = json_get_flag(json, "forge_mints_tokens");
	order->token_failure = text_copy(json_get_text(json, "token_failure"));
	json_get_strings(json, "registries", &order->registries.allowed);
	order->registries.auth_file = text_copy(json_get_text(json, "auth_file"));
	json_get_strings(json, "unpinned", &order->unpinned);
	order->stop_only = json_get_flag(json, "stop_only");
	order->retry = json_get_flag(json, "retry");
	order->service = text_copy(json_get_text(json, "service"));
	order->replica = (unsigned)json_get_number(json, "replica");
	if (!order->data_dir || !order->stack ||
	    !action_from_name(json_get_text(json, "action"), &order->kind) ||
	    !verb_from_name(json_get_text(json, "verb"), &order->verb))
		return error_set(err, FAULT_INPUT, "the order is incomplete");
	if ((record || order->kind != ACTION_SWEEP) &&
	    record_from_json(record, &order->record, err) < 0)
		return error_wrap(err, "cannot read the order's record");
	return 0;
}

void order_release(struct order *order)
{
	free(order->data_dir);
	free(order->secrets_dir);
	free(order->stack);
	record_free(order->record);
	free(order->snapshot);
	strings_release(&order->state.directories);
	free(order->token_failure);
	strings_release(&order->registries.allowed);
	free(order->registries.auth_file);
	strings_release(&order->unpinned);
	free(order->service);
	*order = (struct order){ 0 };
}

json_t *outcome_to_json(const struct outcome *outcome)
{
	json_t *json = json_pack("{ss so so sb so}", "result", result_name(outcome->result),
				 "summary", json_text(outcome->summary), "culprit",
				 json_text(outcome->culprit), "passing", outcome->passing, "checks",
				 json_from_pairs(&outcome->checks));

	if (outcome->lacks_data)
		json_object_set_new(json, "lacks_data", json_true());
	if (outcome->images.count > 0)
		json_object_set_new(json, "images", json_from_pairs(&outcome->images));
	return json;
}

int outcome_from_json(const json_t *json, struct outcome *outcome, struct error *err)
{
	enum result result = RESULT_STARTED;

	if (!result_from_name(json_get_text(json, "result"), &result) || result == RESULT_STARTED)
		return error_set(err, FAULT_INPUT, "the outcome has no result");
	outcome->result = result;
	outcome->summary = text_copy(json_get_text(json, "summary"));
	outcome->culprit = text_copy(json_get_text(json, "culprit"));
	outcome->passing = json_get_flag(json, "passing");
	outcome->lacks_data = json_get_flag(json, "lacks_data");
	json_get_pairs(json, "checks", &outcome->checks);
	json_get_pairs(json, "images", &outcome->images);
	return 0;
}

void outcome_release(struct outcome *outcome)
{
	free(outcome->summary);
	free(outcome->culprit);
	pairs_release(&outcome->checks);
	pairs_release(&outcome->images);
	*outcome = (struct outcome){ 0 };
}
