/*
 * Requests to the file server. No spelling of a path leads out, or to a hidden file, and ranges and
 * conditions are either well formed or left out.
 */
#include "fuzz.h"

#include "helpers/files/request.h"

static void check_range(const struct range *range)
{
	assert(range->first >= 0 && range->first <= range->last && range->length >= 0);
	assert(range->kind == RANGE_SPAN || range->last == 0);
	assert(range->kind == RANGE_SUFFIX || range->length == 0);
}

static void check_condition(const struct condition *condition)
{
	assert(condition->present || (!condition->has_date && condition->tags.count == 0));
	assert(!condition->has_date || condition->tags.count == 0);
	list_each (tag, &condition->tags) {
		const char *quoted = text_after(*tag, "W/") ? *tag + 2 : *tag;

		if (text_equal(*tag, "*"))
			assert(condition->tags.count == 1);
		else
			assert(quoted[0] == '"' && text_equal(strchr(quoted + 1, '"'), "\""));
	}
}

static void fuzz(const char *bytes, size_t size, const char *text UNUSED)
{
	scoped(request) request = { 0 };

	if (request_parse(bytes, size, &request) != STATUS_OK)
		return;

	owned(char) framed = text_format("/%s/", request.path);

	assert(request.path[0] != '/');
	for (const char *dot = framed; (dot = strstr(dot, "/.")); dot++)
		assert(text_after(dot, "/.well-known/"));
	/* A redirect repeats the query in a header. */
	assert(!strpbrk(request.query, "\r\n "));
	check_range(&request.range);
	check_condition(&request.if_match);
	check_condition(&request.if_none_match);
	check_condition(&request.if_modified_since);
	check_condition(&request.if_unmodified_since);
	check_condition(&request.if_range);
}
