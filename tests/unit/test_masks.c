#include <string.h>

#include "base/head_tail.h"
#include "support/playground.h"
#include "transcript/details.h"
#include "transcript/transcript.h"

static void assert_masked(struct masks *masks, const char *text, const char *expected)
{
	owned(char) masked = masks_apply_to_text(masks, text);

	assert_string_equal(masked, expected);
}

static void masks_each_line_of_a_value_wherever_it_is(void **state UNUSED)
{
	owned(json) env = json_pack("{ss ss}", "DEBUG", "true", "TOKEN", "hunter2");
	scoped(masks) masks = { 0 };

	masks_add_secret(&masks, "first line\r\n  second line\nab\n");
	masks_add_secret(&masks, "line and more");
	masks_add_variables(&masks, env);
	assert_masked(&masks, "", "");
	assert_masked(&masks, "+first line\r\n+second line\r\nab", "+***\r\n+***\r\nab");
	assert_masked(&masks, "<first line and more>", "<***>");
	assert_masked(&masks, "true hunter2hunter hunter2", "true ***hunter ***");
	assert_masked(&masks, "paddock_0123456789abcdef0123456789abcdef paddock_errors",
		      "*** paddock_errors");
	assert_masked(&masks, "x:ghs_1_0123456789.ABCDEFGHIJ-abcdefghij@host", "x:***@host");
}

static void masks_a_long_line_that_a_message_has_cut_short(void **state UNUSED)
{
	owned(char) value = text_format("start-%0100d-end", 7);
	owned(char) whole = text_format("<%s>", value);
	owned(char) cut = text_format("no file '%.80s\nnext line", value);
	scoped(masks) masks = { 0 };

	masks_add_secret(&masks, value);
	assert_masked(&masks, whole, "<***>");
	assert_masked(&masks, cut, "no file '***\nnext line");
}

static void saves_the_secrets_and_the_variables_that_were_passed_last(void **state UNUSED)
{
	scoped(masks) masks = { 0 };
	scoped(masks) loaded = { 0 };
	scoped(error) err = { 0 };

	masks_add_secret(&masks, "a secret");
	for (int i = 0; i < 600; i++) {
		owned(json) env = json_pack("{so ss ss}", "NEW", json_sprintf("value-%03d", i),
					    "SAME", "in use", "SECRET", i ? "" : "a secret");

		masks_add_variables(&masks, env);
	}
	assert_works(directory_make(TRANSCRIPT_DIRECTORY, 0700, &err));
	assert_works(masks_save(".", "0", &masks, &err));
	masks_load(".", "0", &loaded);
	assert_masked(&loaded, "a secret, in use, value-088, value-089",
		      "***, ***, value-088, ***");
	masks_add_secret(&loaded, "a secret");
	assert_false(loaded.changed);
}

/* The value is moved through both edges of the gap, and through a stream without a gap. */
static void no_piece_of_a_value_is_left_at_a_cut(void **state UNUSED)
{
	static const char value[] = "QQQQWWWWQQQQ";
	static const size_t sizes[] = { 2 * HEAD_TAIL_EACH - 100, 3 * HEAD_TAIL_EACH };
	scoped(masks) masks = { 0 };

	masks_add_secret(&masks, value);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		for (size_t shift = 0; shift <= strlen(value); shift++) {
			scoped(buffer) output = { 0 };

			while (output.size < sizes[i])
				buffer_add_text(&output, "é");
			memset(output.data + HEAD_TAIL_EACH - 50, ' ', 100);
			memcpy(output.data + HEAD_TAIL_EACH - shift, value, strlen(value));
			memset(output.data + output.size - HEAD_TAIL_EACH - 20, ' ', 40);
			memcpy(output.data + output.size - HEAD_TAIL_EACH - shift, value,
			       strlen(value));

			owned(json) details = json_pack("{so}", "stdout", head_tail_of(&output));
			owned(json) prepared = details_prepare(details, &masks, true);
			const json_t *stream = json_object_get(prepared, "stdout");

			assert_true(strlen(json_get_text(stream, "head")) > HEAD_TAIL_EACH / 2);
			assert_null(strpbrk(json_get_text(stream, "head"), "QW"));
			assert_null(strpbrk(json_get_text(stream, "tail"), "QW"));
		}
	}
}

static void bounds_members_that_it_does_not_know(void **state UNUSED)
{
	owned(char) long_text = text_format("start\n%*s\nend", 100000, "hunter2");
	owned(json) details = json_pack("{ss ss s[{ss}]}", "note", long_text, "name_base64",
					"/2h1bnRlcjI=", "matches", "text", "a hunter2");
	scoped(masks) masks = { 0 };

	masks_add_secret(&masks, "hunter2");

	owned(json) prepared = details_prepare(details, &masks, true);
	owned(char) text = json_canonical(prepared);

	assert_null(strstr(text, "hunter2"));
	assert_non_null(strstr(text, "{\"text\":\"a ***\"}"));
	assert_string_equal(json_get_text(prepared, "name_base64"), "/yoqKg==");
	assert_true(json_get_number(json_object_get(prepared, "note"), "omitted") > 80000);
	assert_true(strlen(text) < 2 * HEAD_TAIL_EACH);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(masks_each_line_of_a_value_wherever_it_is),
		cmocka_unit_test(masks_a_long_line_that_a_message_has_cut_short),
		playground_test(saves_the_secrets_and_the_variables_that_were_passed_last),
		cmocka_unit_test(no_piece_of_a_value_is_left_at_a_cut),
		cmocka_unit_test(bounds_members_that_it_does_not_know),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
