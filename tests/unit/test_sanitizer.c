#include "support/playground.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "forge/client/sanitizer.h"

#define BAD "\xef\xbf\xbd"
#define PADDING "                                        "

static char *sanitize(const char *input, size_t chunk)
{
	scoped(sanitizer) sanitizer = { 0 };
	scoped(buffer) out = { 0 };
	size_t size = strlen(input);

	for (size_t at = 0; at < size; at += chunk)
		sanitizer_add(&sanitizer, input + at, MIN(chunk, size - at), &out);
	sanitizer_finish(&sanitizer, &out);
	return buffer_take(&out);
}

static void only_what_jansson_refuses_changes_wherever_chunks_end(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "\"a\\u0000b\"", "\"a" BAD "b\"" },
		{ "\"\\ud800\\u0041\\udc00\\ud800\"", "\"" BAD "\\u0041" BAD BAD "\"" },
		{ "\"\xff\n\xe2\x82\"", "\"" BAD BAD BAD BAD "\"" },
		{ "\"\\x\\u12\"", "\"" BAD "x" BAD "u12\"" },
		{ "[9223372036854775808,1e999,-1"
		  "000000000000000000000000000000000000000000000,2]",
		  "[null,null,null,2]" },
		{ "[9223372036854775807,-1.5e3,true,false]", NULL },
		{ "\"\\\\u0000 \\\" 1e999 \\ud83d\\udc0e \xf0\x9f\x90\x8e\"", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) input = text_format("%s" PADDING, cases[i][0]);
		owned(char) expected = text_format("%s" PADDING, cases[i][cases[i][1] ? 1 : 0]);
		owned(json) parsed = json_loads(expected, JSON_DECODE_ANY, NULL);

		assert_non_null(parsed);
		for (size_t chunk = 1; chunk <= strlen(input); chunk++) {
			owned(char) output = sanitize(input, chunk);

			assert_string_equal(output, expected);
		}
	}
}

static void a_reply_that_ends_early_stays_malformed(void **state UNUSED)
{
	const char *whole = "[\"\\ud83d\\udc0e\xf0\x9f\x90\x8e\",12]";

	for (size_t length = 0; length < strlen(whole); length++) {
		owned(char) input = text_slice(whole, length);
		owned(char) output = sanitize(input, 1);

		assert_null(json_loads(output, 0, NULL));
	}
}

static void long_strings_are_cut_between_characters(void **state UNUSED)
{
	enum { COUNT = SANITIZER_LARGE_REPLY / SANITIZER_STRING_MAX + 2, ESCAPE = 6 };
	scoped(buffer) input = { 0 };

	buffer_add_text(&input, "[");
	for (int i = 0; i < COUNT; i++) {
		buffer_add_text(&input, "\"");
		for (int k = 0; k < SANITIZER_STRING_MAX / ESCAPE + 1; k++)
			buffer_add_text(&input, "\\u0001");
		buffer_add_text(&input, "x\",");
	}
	buffer_add_text(&input, "\"end\"]");

	owned(char) output = sanitize(input.data, 4096);
	owned(json) array = json_loads(output, 0, NULL);

	assert_int_equal(json_string_length(json_array_get(array, 0)),
			 SANITIZER_STRING_MAX / ESCAPE);
	assert_int_equal(json_string_length(json_array_get(array, COUNT - 1)),
			 SANITIZER_NAME_MAX / ESCAPE);
	assert_string_equal(json_string_value(json_array_get(array, COUNT)), "end");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_what_jansson_refuses_changes_wherever_chunks_end),
		cmocka_unit_test(a_reply_that_ends_early_stays_malformed),
		cmocka_unit_test(long_strings_are_cut_between_characters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
