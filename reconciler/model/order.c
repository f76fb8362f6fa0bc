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

static int read_record(const struct codec *codec UNUSED, const json_t *json, void *slot,
		       struct error *err)
{
	return record_from_json(json, slot, err);
}

static json_t *write_record(const struct codec *codec UNUSED, const void *slot)
{
	const struct record *record = *(struct record *const *)slot;

	return record ? record_to_json(record) : json_null();
}

static void release_record(const struct codec *codec UNUSED, void *slot)
{
	record_free(*(struct record **)slot);
}

/* It has no `own`, since an order is never copied. */
static const struct codec codec_record = { read_record, write_record, NULL, release_record };

static const struct codec_field order_fields[] = {
	{ "action", &codec_action_kind, offsetof(struct order, kind), CODEC_REQUIRED },
	{ "data_dir", &codec_text, offsetof(struct order, data_dir), CODEC_REQUIRED },
	{ "secrets_dir", &codec_text, offsetof(struct order, secrets_dir) },
	{ "host_capacity", &codec_capacity, offsetof(struct order, host_capacity) },
	{ "build_cache", &codec_int64, offsetof(struct order, build_cache_bytes) },
	{ "stack", &codec_text, offsetof(struct order, stack), CODEC_REQUIRED },
	{ "record", &codec_record, offsetof(struct order, record), CODEC_OMIT_EMPTY },
	{ "snapshot", &codec_text, offsetof(struct order, snapshot) },
	{ "state", &codec_state_choice, offsetof(struct order, state) },
	{ "prefers_pool", &codec_bool, offsetof(struct order, prefers_pool), CODEC_OMIT_EMPTY },
	{ "checkpoint", &codec_checkpoint, offsetof(struct order, checkpoint), CODEC_OMIT_EMPTY },
	{ "restored", &codec_hex, offsetof(struct order, restored), CODEC_OMIT_EMPTY },
	{ "copy", &codec_hex, offsetof(struct order, copy), CODEC_OMIT_EMPTY },
	{ "forge_mints_tokens", &codec_bool, offsetof(struct order, forge_mints_tokens) },
	{ "token_failure", &codec_text, offsetof(struct order, token_failure) },
	{ "remotes", &codec_json, offsetof(struct order, remotes), CODEC_OMIT_EMPTY },
	{ "registries", &codec_strings, offsetof(struct order, registries.allowed) },
	{ "auth_file", &codec_text, offsetof(struct order, registries.auth_file) },
	{ "unpinned", &codec_strings, offsetof(struct order, unpinned) },
	{ "stop_only", &codec_bool, offsetof(struct order, stop_only) },
	{ "retry", &codec_bool, offsetof(struct order, retry) },
	{ "repeats_failed", &codec_bool, offsetof(struct order, repeats_failed) },
	{ "verb", &codec_service_verb, offsetof(struct order, verb), CODEC_REQUIRED },
	{ "service", &codec_text, offsetof(struct order, service) },
	{ "replica", &codec_unsigned, offsetof(struct order, replica) },
	{ 0 },
};

static const struct codec codec_order = { CODEC_STRUCT(order, order_fields) };

json_t *order_to_json(const struct order *order)
{
	return codec_write(&codec_order, order);
}

int order_from_json(const json_t *json, struct order *order, struct error *err)
{
	if (codec_read(&codec_order, json, order, err) < 0)
		return error_wrap(err, "cannot read the order");
	if (!order_traits(order)->has_executor)
		return error_set(err, FAULT_INPUT, "'%s' is not an executor's action",
				 action_name(order->kind));
	if (!order->record && order->kind != ACTION_SWEEP)
		return error_set(err, FAULT_INPUT, "the order has no record");
	return 0;
}

void order_release(struct order *order)
{
	codec_release(&codec_order, order);
}

static const struct codec codec_result = { CODEC_ENUM(result_names) };

static const struct codec_field outcome_fields[] = {
	{ "result", &codec_result, offsetof(struct outcome, result), CODEC_REQUIRED },
	{ "summary", &codec_text, offsetof(struct outcome, summary) },
	{ "culprit", &codec_text, offsetof(struct outcome, culprit) },
	{ "passing", &codec_bool, offsetof(struct outcome, transient) },
	{ "checks", &codec_pairs, offsetof(struct outcome, checks) },
	{ "lacks_data", &codec_bool, offsetof(struct outcome, lacks_data), CODEC_OMIT_EMPTY },
	{ "checkpointed", &codec_bool, offsetof(struct outcome, checkpointed), CODEC_OMIT_EMPTY },
	{ "cut_short", &codec_bool, offsetof(struct outcome, cut_short), CODEC_OMIT_EMPTY },
	{ "images", &codec_pairs, offsetof(struct outcome, images), CODEC_OMIT_EMPTY },
	{ "base_images", &codec_strings, offsetof(struct outcome, base_images), CODEC_OMIT_EMPTY },
	{ 0 },
};

static const struct codec codec_outcome = { CODEC_STRUCT(outcome, outcome_fields) };

json_t *outcome_to_json(const struct outcome *outcome)
{
	return codec_write(&codec_outcome, outcome);
}

int outcome_from_json(const json_t *json, struct outcome *outcome, struct error *err)
{
	if (codec_read(&codec_outcome, json, outcome, err) < 0) {
		/* Half of an outcome must not pass for a success. */
		outcome_release(outcome);
		return error_wrap(err, "cannot read the outcome");
	}
	return outcome->result == RESULT_STARTED ?
		       error_set(err, FAULT_INPUT, "the outcome has no result") :
		       0;
}

void outcome_release(struct outcome *outcome)
{
	codec_release(&codec_outcome, outcome);
}
