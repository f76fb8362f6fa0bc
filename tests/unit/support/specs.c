#include "specs.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "source/spec_file.h"

DEFINE_OWNED(spec_file)

static struct spec_file *parse(const char *bytes, size_t size)
{
	scoped(buffer) contents = { 0 };

	buffer_add(&contents, bytes, size);
	return spec_file_parse("stacks/shop.yaml", &contents);
}

struct stack *specs_read_bytes(const char *bytes, size_t size)
{
	owned(spec_file) file = parse(bytes, size);

	problems_print(&file->problems, stderr);
	assert_int_equal(file->problems.count, 0);
	assert_int_equal(file->documents.count, 1);
	assert_true(file->documents.items[0].valid);
	return stack_ref(file->documents.items[0].stack);
}

struct stack *specs_read(const char *text)
{
	return specs_read_bytes(text, strlen(text));
}

void specs_assert_refused(const char *text, const char *pattern)
{
	owned(spec_file) file = parse(text, strlen(text));

	if (file->problems.count != 1) {
		problems_print(&file->problems, stderr);
		fail_msg("%zu problems in place of: %s", file->problems.count, pattern);
	}
	list_each (problem, &file->problems) {
		owned(char) found = text_format("%u:%u: %s (%s)", problem->line, problem->column,
						problem->message,
						problem->hint ? problem->hint : "");

		if (fnmatch(pattern, found, FNM_NOESCAPE) != 0)
			fail_msg("expected: %s\nfound: %s", pattern, found);
	}
	list_each (document, &file->documents)
		assert_false(document->valid);
}
