/*
 * What an earlier Paddock stored must be read, and written again, without a change.
 *
 * stored.jsonl has one document on each line, as a build before the model's tables wrote it, with
 * the digests that this build worked out. If one of those changes, an upgrade restarts services.
 * Add lines to the file, but do not regenerate it.
 */
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "model/order.h"
#include "model/request.h"
#include "model/run.h"
#include "support/playground.h"

enum { FILE_MAX = 1 << 20 };

static int load_samples(void **state)
{
	scoped(buffer) text = { 0 };
	scoped(strings) lines = { 0 };
	scoped(error) err = { 0 };

	assert_works(file_read("tests/unit/stored.jsonl", FILE_MAX, &text, &err));
	strings_split(&lines, text.data, "\n");
	*state = json_array();
	list_each (line, &lines) {
		json_t *sample = NULL;

		assert_works(json_parse(*line, strlen(*line), &sample, &err));
		json_array_append_new(*state, sample);
	}
	return 0;
}

static int free_samples(void **state)
{
	json_decref(*state);
	return 0;
}

static bool is_of_type(const json_t *sample, const char *type)
{
	return text_equal(json_get_text(sample, "type"), type);
}

/* Takes `written`. The texts are compared, so the order of keys counts too. */
static void assert_written_as_before(const json_t *sample, json_t *written)
{
	const json_t *rewritten = json_object_get(sample, "rewritten");
	owned(char) expected = json_pretty(rewritten ? rewritten :
						       json_object_get(sample, "stored"));
	owned(char) actual = json_pretty(written);

	json_decref(written);
	assert_string_equal(actual, expected);
}

static struct record *read_record(const json_t *sample)
{
	scoped(error) err = { 0 };
	struct record *record = NULL;

	assert_works(record_from_json(json_object_get(sample, "stored"), &record, &err));
	return record;
}

static void a_record_in_any_state_is_copied_and_written_as_before(void **state)
{
	unsigned states_seen = 0;

	json_each (sample, *state) {
		if (!is_of_type(sample, "record"))
			continue;

		struct record *original = read_record(sample);
		owned(record) copy = record_copy(original);

		record_free(original);
		assert_written_as_before(sample, record_to_json(copy));
		states_seen |= 1U << copy->state;
	}
	assert_int_equal(states_seen, (1U << (RECORD_ERASING + 1)) - 1);
}

static void digests_and_fingerprints_are_as_before(void **state)
{
	json_each (sample, *state) {
		if (!is_of_type(sample, "record"))
			continue;

		owned(record) record = read_record(sample);
		owned(json) services = json_object();

		assert_string_equal(record->release->digest, json_get_text(sample, "digest"));
		list_each (service, &record->release->spec->services) {
			owned(char) fingerprint = record_fingerprint(record, service);
			owned(char) source = release_copy_name(record->release, service);

			json_object_set_new(services, service->name,
					    json_pack("[ss?]", fingerprint, source));
		}
		assert_true(json_equal(services, json_object_get(sample, "services")));
	}
}

static void requests_runs_and_outcomes_are_written_as_before(void **state)
{
	json_each (sample, *state) {
		const json_t *stored = json_object_get(sample, "stored");
		scoped(error) err = { 0 };
		owned(stack_request) request = NULL;
		owned(run) run = NULL;
		scoped(outcome) outcome = { 0 };

		if (is_of_type(sample, "request")) {
			assert_works(stack_request_from_json(stored, &request, &err));
			assert_written_as_before(sample, stack_request_to_json(request));
		} else if (is_of_type(sample, "run")) {
			assert_works(run_from_json(stored, &run, &err));
			assert_written_as_before(sample, run_to_json(run));
		} else if (!is_of_type(sample, "record")) {
			assert_works(outcome_from_json(stored, &outcome, &err));
			assert_written_as_before(sample, outcome_to_json(&outcome));
		}
	}
}

static const json_t *ready_record(const json_t *samples)
{
	json_each (sample, samples)
		if (text_equal(json_get_text(json_object_get(sample, "stored"), "phase"), "ready"))
			return json_object_get(sample, "stored");
	return NULL;
}

static void a_damaged_record_is_refused_with_the_name_of_the_member(void **state)
{
	static const char *const cases[][2] = {
		{ "{\"version\": 2}", "it has format version 2" },
		{ "{\"uid\": 0}", "'uid': it is not a stack's user id" },
		{ "{\"incarnation\": \"../x\"}", "'incarnation': it is not hexadecimal" },
		{ "{\"incarnation\": null}", "'incarnation': it is missing" },
		{ "{\"expires\": \"soon\"}", "'expires': it is not a time" },
		{ "{\"failures\": -1}", "'failures': it is not a count" },
		{ "{\"stopped\": [1]}", "'stopped': it is not a list of text" },
		{ "{\"restricting\": \"maybe\"}", "'restricting': it is not a name" },
		{ "{\"clone\": {\"snapshot\": \"1a\"}}", "'clone': 'incarnation': it is missing" },
		{ "{\"snapshots\": {\"kept\": [{\"id\": \"1a\"}, {\"id\": \"/\"}]}}",
		  "'snapshots': 'kept': item 2: 'id': it is not hexadecimal" },
		{ "{\"release\": {}}", "'release': 'spec': it is missing" },
		{ "{\"name\": \"other\"}", "it has no spec of its own name" },
		{ "{\"images\": {\"a\": \"../b\"}}", "the digest of an image is not valid" },
		{ "{\"phase\": \"asleep\"}", "its phase is unknown" },
		{ "{\"phase\": \"held\"}", "its phase 'held' does not go with" },
		{ "{\"proven\": false}", "its phase 'ready' does not go with" },
		{ "{\"removed\": true}", "its phase 'ready' does not go with" },
		{ "{\"expiring\": true}", "its phase 'ready' does not go with" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(json) json = json_deep_copy(ready_record(*state));
		owned(record) record = NULL;
		scoped(error) err = { 0 };

		assert_int_equal(json_object_update_new(json, json_loads(cases[i][0], 0, NULL)), 0);
		assert_refused(record_from_json(json, &record, &err), FAULT_INPUT, cases[i][1]);
	}
}

static void a_damaged_outcome_is_not_taken_for_a_success(void **state UNUSED)
{
	owned(json) json = json_pack("{ss si}", "result", "ok", "checks", 1);
	scoped(outcome) outcome = { 0 };
	scoped(error) err = { 0 };

	assert_refused(outcome_from_json(json, &outcome, &err), FAULT_INPUT, "'checks'");
	assert_int_equal(outcome.result, RESULT_STARTED);
}

static void only_an_action_with_an_executor_can_be_ordered(void **state)
{
	owned(json) json = json_pack("{ss ss ss ss sO}", "action", "service", "verb", "stop",
				     "data_dir", "/d", "stack", "a", "record",
				     ready_record(*state));
	scoped(order) stop = { 0 };
	scoped(order) hold = { 0 };
	scoped(error) err = { 0 };

	assert_works(order_from_json(json, &stop, &err));
	assert_int_equal(order_traits(&stop)->unrecorded, UNRECORDED_ALL);
	json_object_set_new(json, "action", json_string("hold"));
	assert_refused(order_from_json(json, &hold, &err), FAULT_INPUT, "not an executor's action");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_record_in_any_state_is_copied_and_written_as_before),
		cmocka_unit_test(digests_and_fingerprints_are_as_before),
		cmocka_unit_test(requests_runs_and_outcomes_are_written_as_before),
		cmocka_unit_test(a_damaged_record_is_refused_with_the_name_of_the_member),
		cmocka_unit_test(a_damaged_outcome_is_not_taken_for_a_success),
		cmocka_unit_test(only_an_action_with_an_executor_can_be_ordered),
	};

	return cmocka_run_group_tests(tests, load_samples, free_samples);
}
