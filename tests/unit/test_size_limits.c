/* The limits on size count what children inherit and what slices and services repeat. */
#include "source/size_limits.h"
#include "spec/yaml/limits.h"
#include "support/playground.h"

/* Adds `count` lines, each with its number in place of %u. */
static void repeat(struct buffer *text, const char *format, unsigned count)
{
	for (unsigned n = 0; n < count; n++)
		buffer_printf(text, format, n);
}

static void write_stack(struct buffer *text, const char *keys, unsigned variables,
			unsigned services)
{
	buffer_printf(text, "%s\nenv:\n", keys);
	repeat(text, "  V%u: value\n", variables);
	buffer_add_text(text, "services:\n");
	repeat(text, "  s%u: {command: run}\n", services);
}

/* Empties the text. */
static void add_file(struct spec_files *files, const char *path, struct buffer *text)
{
	map_put(&files->by_path, path, spec_file_parse(path, text));
	buffer_release(text);
}

static void assert_refusals(struct spec_files *files, const char *expected)
{
	scoped(buffer) found = { 0 };

	size_limits_apply(files);
	list_each (entry, &files->by_path) {
		const struct spec_file *file = entry->value;

		assert_int_equal(file->documents.count == 0, file->problems.count > 0);
		list_each (problem, &file->problems)
			buffer_printf(&found, "%s:%u: %s", problem->file, problem->line,
				      problem->message);
	}
	assert_string_equal(buffer_text(&found), expected);
}

static void a_thousand_children_of_an_ordinary_parent_pass(void **state UNUSED)
{
	scoped(spec_files) files = { 0 };
	scoped(buffer) text = { 0 };

	write_stack(&text, "children: {}", 100, 15);
	add_file(&files, "a.yaml", &text);
	repeat(&text, "--- {name: c%u, parent: a}\n", 1000);
	add_file(&files, "children.yaml", &text);
	assert_refusals(&files, "");
}

static void children_count_their_parent_in_another_file(void **state UNUSED)
{
	scoped(spec_files) files = { 0 };
	scoped(buffer) text = { 0 };

	repeat(&text, "--- {name: c%u, parent: b}\n", 999);
	add_file(&files, "a.yaml", &text);
	write_stack(&text, "children: {}", 4000, 1);
	add_file(&files, "b.yaml", &text);
	assert_refusals(&files, "a.yaml:62: with 'c61', the stacks together pass the limit of "
				"500000 keys and values");
}

static void slices_count_and_the_largest_file_is_refused(void **state UNUSED)
{
	scoped(spec_files) files = { 0 };
	scoped(buffer) text = { 0 };

	write_stack(&text, "slices: 40", 4000, 1);
	add_file(&files, "a.yaml", &text);
	write_stack(&text, "slices: 30", 4000, 1);
	add_file(&files, "b.yaml", &text);
	assert_refusals(&files, "a.yaml:1: with 'a', the stacks together pass the limit of "
				"500000 keys and values");
}

static void long_text_counts_in_defaults_too(void **state UNUSED)
{
	scoped(spec_files) files = { 0 };
	scoped(buffer) text = { 0 };
	owned(char) keys = text_format("children: {defaults: {verify: {v: %0100000d}}}", 0);

	write_stack(&text, keys, 1, 1);
	add_file(&files, "a.yaml", &text);
	repeat(&text, "--- {name: c%u, parent: a, slices: 100}\n", 2);
	add_file(&files, "b.yaml", &text);
	assert_refusals(&files, "b.yaml:2: with 'c1', the stacks together pass the limit of "
				"16777216 bytes of text");
}

static void each_service_counts_the_variables_that_it_inherits(void **state UNUSED)
{
	scoped(spec_files) files = { 0 };
	scoped(buffer) text = { 0 };

	write_stack(&text, "children: {}", 4000, 1);
	add_file(&files, "a.yaml", &text);
	write_stack(&text, "parent: a", 1, 30);
	add_file(&files, "b.yaml", &text);
	assert_refusals(&files, "b.yaml:1: stack 'b' passes the limit of 200000 keys and values");
}

static void reading_stops_after_too_many_files(void **state UNUSED)
{
	scoped(spec_files) files = { 0 };
	scoped(buffer) text = { 0 };
	scoped(error) err = { 0 };
	struct spec_size total = { 0 };

	buffer_printf(&text, "#%0*d", LIMIT_FILE_BYTES - 1, 0);
	add_file(&files, "comment.yaml", &text);
	write_stack(&text, "", 4000, 1);
	add_file(&files, "variables.yaml", &text);
	for (int i = 0; i < 32; i++)
		assert_works(size_limits_count_file(&total, files.by_path.items[0].value, &err));
	assert_refused(size_limits_count_file(&total, files.by_path.items[0].value, &err),
		       FAULT_INPUT,
		       "with 'comment.yaml', the spec files pass the limit of 33554432");
	total = (struct spec_size){ .nodes = LIMIT_READ_NODES - 8000 };
	assert_refused(size_limits_count_file(&total, files.by_path.items[1].value, &err),
		       FAULT_INPUT, "1000000 keys and values");
}

static void a_stored_stack_opens_whatever_its_size(void **state UNUSED)
{
	scoped(spec_files) files = { 0 };
	scoped(buffer) text = { 0 };
	scoped(error) err = { 0 };
	owned(stack) opened = NULL;

	write_stack(&text, "", 4000, 30);
	add_file(&files, "a.yaml", &text);

	owned(json) stored = stack_to_json(spec_file_find(files.by_path.items[0].value, "a"));

	assert_refusals(&files, "a.yaml:2: stack 'a' passes the limit of 200000 keys and values");
	assert_works(stack_from_json(stored, &opened, &err));
	assert_int_equal(opened->services.count, 30);
}

static void a_long_list_of_problems_is_cut(void **state UNUSED)
{
	scoped(problems) problems = { 0 };

	for (unsigned line = 1; line <= 5; line++)
		problems_add(&problems, "a.yaml", line, 1, "wrong");
	problems_truncate(&problems, 5);
	assert_string_equal(problems.items[4].message, "wrong");
	problems_truncate(&problems, 2);
	assert_int_equal(problems.count, 3);
	assert_string_equal(problems.items[2].message,
			    "more than 2 problems; the rest are not listed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thousand_children_of_an_ordinary_parent_pass),
		cmocka_unit_test(children_count_their_parent_in_another_file),
		cmocka_unit_test(slices_count_and_the_largest_file_is_refused),
		cmocka_unit_test(long_text_counts_in_defaults_too),
		cmocka_unit_test(each_service_counts_the_variables_that_it_inherits),
		cmocka_unit_test(reading_stops_after_too_many_files),
		cmocka_unit_test(a_stored_stack_opens_whatever_its_size),
		cmocka_unit_test(a_long_list_of_problems_is_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
