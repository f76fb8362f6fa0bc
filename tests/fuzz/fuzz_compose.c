/* A Compose file. Whatever is in it, the stack that is made of it must be valid. */
#include "fuzz.h"

#include "compose/compose.h"
#include "source/spec_file.h"

DEFINE_OWNED(spec_file)

/* Every answer comes up, and one path always gets the same. */
static enum compose_path look(const char *top UNUSED, const char *path)
{
	assert(path[0] != '/' && !text_after(path, "../") && !strstr(path, "/../"));
	return strlen(path) % (COMPOSE_PATH_FOREIGN + 1);
}

static const char *input;

/* Every other file has the input's own text, so that is read as each kind of file. */
static int read_other(const char *path, struct buffer *contents, struct error *err)
{
	assert(path[0] == '/');
	if (strlen(path) % 4 == 0)
		return error_set(err, FAULT_MISSING, "there is no such file");
	buffer_add_text(contents, input);
	return 0;
}

static void fuzz(const char *bytes, size_t size, const char *text)
{
	const struct compose_query query = { "compose.yaml", "/checkout/app", "/checkout",
					     .path_kind = look, .read_file = read_other };
	scoped(buffer) contents = { 0 };
	scoped(buffer) written = { 0 };
	scoped(compose_result) result = { 0 };
	scoped(error) err = { 0 };

	input = text;
	buffer_add(&contents, bytes, size);
	if (compose_import(&query, &contents, &result, &err) < 0) {
		assert(!result.yaml || strstr(err.text, "the file passes the limit"));
		return;
	}
	buffer_add_text(&written, result.yaml);

	owned(spec_file) file = spec_file_parse("stacks/imported.yaml", &written);
	const struct stack *stack = spec_file_find(file, result.name);

	assert(stack && stack->services.count == result.services);
	list_each (note, &result.notes)
		assert(note->line > 0);
}
