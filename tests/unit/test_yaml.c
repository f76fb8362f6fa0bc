#include <string.h>
#include <uchar.h>

#include "base/buffer.h"
#include "spec/yaml/limits.h"
#include "support/specs.h"

#define CLEAN "env: {A: b}\nservices:\n  w: {command: run}\n"

static void assert_is_clean(const char *bytes, size_t size)
{
	owned(stack) clean = specs_read(CLEAN);
	owned(stack) stack = specs_read_bytes(bytes, size);

	assert_string_equal(stack->digest, clean->digest);
}

static void every_spelling_gives_the_same_stack(void **state UNUSED)
{
	static const char *const spellings[] = {
		"\xef\xbb\xbf" CLEAN,
		"env:\r\n  A: b\r\nservices:\r\n  w:\r\n    command: run\r\n",
		"env:\r  A: b\rservices:\r  w:\r    command: run",
		"---\n---\n# caf\u00e9 \u201cquoted\u201d\n" CLEAN "---\n",
		"%YAML 1.2\n---\n" CLEAN "...\n",
		"env: [A=b]\nservices: {w: {command: !!str run, after: [], env: ~}}\nverify:\n",
		"x-a: &a {command: run}\nenv: {A: b}\nservices: {w: *a}",
		"x-a: &a {command: no}\nenv: {A: b}\nservices: {w: {command: run, <<: *a}}",
		"x-a: &a {command: run}\nenv: {A: b}\nservices:\n  w:\n    !!merge <<: *a\n",
		"x-a: &a {command: run}\nenv: {A: b}\nservices: {w: {!!merge '<<': *a}}",
		CLEAN "verify: !!null\nsource: !!null ''\nx-day: !!timestamp 2030-01-01\n",
		"x-a: [&a {A: b}, &b {A: c}]\nenv: {<<: [*a, *b]}\nservices: {w: {command: run}}",
		"{\n\t\"env\":{\"A\":\"b\"},\n\t\"services\":{\"w\":{\"command\":\"run\"}}\n}",
		"version: 1\nname: shop\nenv: {A: b}\n"
		"services: {w: {type: worker, command: run, replicas: 1, timeout: 60s}}",
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		assert_is_clean(spellings[i], strlen(spellings[i]));
}

static void utf16_is_read_with_or_without_its_mark(void **state UNUSED)
{
	static const char16_t wide[] = u"\ufeff" CLEAN;

	assert_is_clean((const char *)wide, sizeof(wide) - sizeof(wide[0]));
	assert_is_clean((const char *)(wide + 1), sizeof(wide) - 2 * sizeof(wide[0]));
}

static void json_surrogate_pairs_are_one_character(void **state UNUSED)
{
	owned(stack) stack = specs_read(
		"\n {\"version\": 1, \"services\": {\"w\": {\"command\": \"a\"}},"
		"\"env\": {\"A\": \"\\\"\\ud83d\\ude00 \\\\ud83d\"}}");

	assert_string_equal(pairs_get(&stack->env, "A"), "\"\U0001f600 \\ud83d");
}

static void mistakes_are_named_with_their_place(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "services:\n\tw: {}\n", "2:1: *indented with a tab*" },
		{ "name: a\nsource\nenv: {}\n", "2:1: invalid YAML*" },
		{ "name: \"a\nenv: {}\n", "1:7: invalid YAML*" },
		{ "name: a\n<<<<<<< HEAD\nenv: {}\n", "2:1: a merge conflict*" },
		{ "schedule: */5 * * * *\n", "1:12: *(quote text*" },
		{ CLEAN "env: {}\n", "4:1: key 'env' appears twice, on lines 1 and 4*" },
		{ CLEAN "name: \u201cshop\u201d\n", "4:7: a typographic quote*" },
		{ CLEAN "\u00a0\u00a0name: a\n", "4:1: a no-break space*" },
		{ CLEAN "# \u2028name: other\n", "4:3: invisible character U+2028*" },
		{ CLEAN "# caf\xe9\n", "4:6: byte 0xe9 is not UTF-8*" },
		{ CLEAN "name: \"a\\0b\"\n", "4:7: *NUL*" },
		{ CLEAN "verify: {a: ! grep x y}\n", "4:13: YAML tag '!'*" },
		{ CLEAN "x-a: &a [*a]\n", "4:10: alias '?a' has no anchor*" },
		{ CLEAN "<<: text\n", "4:5: '<<' takes a mapping*" },
		{ CLEAN "[a]: b\n", "4:1: a key must be text*" },
		{ "%TAG !a! b\n---\n" CLEAN, "1:1: %TAG directives*" },
		{ CLEAN "verify:\n  a:\u00a0b\n", "5:3: a no-break space*" },
		{ "```yaml\n" CLEAN "```\n", "1:1: a Markdown code fence*" },
		{ "- a\n", "1:1: the stack must be a mapping, not a list*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		specs_assert_refused(cases[i][0], cases[i][1]);
}

static void valid_yaml_that_libyaml_cannot_read_is_refused_with_the_fix(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "x-a: [\u00e9, -b, :8000 ]\n", "1:14: *':' needs quotes (quote it: \":8000\")*" },
		{ "env: {A: ::1, B: c}\n", "1:10: *(quote it: \"::1\")*" },
		{ "env: {A: ?x}\n", "1:10: *(quote it: \"?x\")*" },
		{ CLEAN "x-a: [a, ?x]\n", "4:10: *starts with '?' needs quotes*" },
		{ "env: {A:, B: c}\n", "1:7: *put a space after a key's ':'*" },
		{ "{\"env\"\n: {}}\n", "2:1: *put the ':' on the line of its key*" },
		{ CLEAN "\t\n", "4:1: this line looks empty*(remove the tab*" },
		{ "name: a\r\n \t \r\nenv: {}\r\n\t\r\n", "4:1: this line looks empty*" },
		{ "name: |\n  a\n\t\n  b\n", "3:1: this line looks empty*" },
		{ CLEAN "\t# comment\n", "4:1: *(*replace the tab)*" },
		{ "name: |\n  \ta\n", "2:3: *as in '|2')*" },
		{ "env:\n  -\tA=b\n", "2:4: a tab cannot stand here (replace it with a space)*" },
		{ "x-a: &a.b c\n", "1:8: *an anchor's name takes only*" },
		{ CLEAN "x-a: &a:b c\n", "4:6: an anchor's name takes only*" },
		{ CLEAN "x-a: !!omap [a: b]\n", "4:6: YAML tag '!!omap'*(remove it*" },
		{ "name: \"\\ud83d\\ude00\"\n", "1:10: *(write the character itself*" },
		{ "%FUTURE a\n---\n" CLEAN, "1:8: *(remove the line*" },
		{ CLEAN "...\nname: b\n", "5:1: *start each document with*" },
		{ "...\n" CLEAN, "1:1: '...' has no document to end (delete the line)*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		specs_assert_refused(cases[i][0], cases[i][1]);
}

static void text_that_lacks_its_quotes_is_refused_with_the_fix(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "x-a: [echo, ${HOME}]\n", "1:14: *quote text that holds a bracket*" },
		{ "x-a: \"$PYTHON\" app.py\n", "1:16: *quote all of it*" },
		{ "x-a: 'it's'\n", "1:10: *write ' twice*" },
		{ "x-a: \"grep \\d\"\n", "1:12: *use single quotes*" },
		{ "x-a: >log\n", "1:7: *quote text that starts with one of them*" },
		{ "x-a: -\n", "1:6: *quote text that starts with '-'*" },
		/* Tabs may indent JSON, so they are not the cause here. */
		{ "{\n\t\"a\": 1,\n\t\"b\": \"c\" \"d\"\n}", "3:11: invalid YAML*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		specs_assert_refused(cases[i][0], cases[i][1]);
}

/* `line` is a format that may use the number of the line (1$) and of the one before (2$). */
static void assert_repetition_refused(const char *start, const char *line, int times,
				      const char *pattern)
{
	scoped(buffer) text = { 0 };

	buffer_add_text(&text, start);
	for (int i = 1; i <= times; i++)
		buffer_printf(&text, line, i, i - 1);
	specs_assert_refused(text.data, pattern);
}

static void limits_are_refused_by_name(void **state UNUSED)
{
	scoped(buffer) long_text = { 0 };

	buffer_printf(&long_text, "- &a %0*d\n", LIMIT_FILE_BYTES / 2, 0);
	assert_repetition_refused(long_text.data, "- *a\n", 8, "*bytes, with aliases*");
	assert_repetition_refused("", "# comment\n", LIMIT_FILE_BYTES / 8, "1:1: *1048576 bytes*");
	assert_repetition_refused("", "[", 100000, "1:33: *levels of nesting*");
	assert_repetition_refused("- &a0 x\n", "- &a%1$d [*a%2$d]\n", 40, "*levels of nesting*");
	assert_repetition_refused("- &a0 x\n", "- &a%1$d [*a%2$d, *a%2$d, *a%2$d]\n", 25,
				  "*keys and values, with aliases*");
	assert_repetition_refused("", "k%d: v\n", LIMIT_KEYS + 1, "*keys in one mapping*");
	assert_repetition_refused("", "- &a%d v\n", LIMIT_KEYS + 1, "*anchors in one document*");
	assert_repetition_refused("", "--- a\n", LIMIT_DOCUMENTS + 1, "*1000 documents*");
	assert_repetition_refused("services:\n", " s%d: {command: a}\n", LIMIT_SERVICES + 1,
				  "1:1: *has 201 services; the limit is 200*");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_gives_the_same_stack),
		cmocka_unit_test(utf16_is_read_with_or_without_its_mark),
		cmocka_unit_test(json_surrogate_pairs_are_one_character),
		cmocka_unit_test(mistakes_are_named_with_their_place),
		cmocka_unit_test(valid_yaml_that_libyaml_cannot_read_is_refused_with_the_fix),
		cmocka_unit_test(text_that_lacks_its_quotes_is_refused_with_the_fix),
		cmocka_unit_test(limits_are_refused_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
