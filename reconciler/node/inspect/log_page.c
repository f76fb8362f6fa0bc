#include "node/inspect/log_page.h"

#include <string.h>

#include "node/systemd/journal.h"
#include "worker/privileges.h"
#include "worker/serve.h"

enum { PAGE_BYTES_MAX = 1 << 20, SEARCH_CPU_S = 5, SEARCH_MEMORY_BYTES = 64 << 20 };

struct page {
	json_t *json;
	size_t lines_left, bytes;
};

static bool add_line(const struct journal_line *line, void *context)
{
	struct page *page = context;

	if (page->lines_left == 0 || page->bytes >= PAGE_BYTES_MAX) {
		json_object_set_new(page->json, "more", json_true());
		return false;
	}
	page->lines_left--;
	page->bytes += strlen(line->label) + strlen(line->text);
	json_array_append_new(json_object_get(page->json, "lines"), journal_line_to_json(line));
	json_object_set_new(page->json, "next", json_text(line->cursor));
	return true;
}

/* The expression comes from outside, so it is not read as root, nor without bounds. */
static int compile_confined(const char *expression, struct pattern **pattern, struct error *err)
{
	const struct confinement confinement = { .user = USER_LOG_SEARCH,
						 .root = "",
						 .memory_bytes = SEARCH_MEMORY_BYTES };
	scoped(error) overrun = { 0 };

	error_set(&overrun, FAULT_INPUT, "the search took more than %d s of processor time",
		  SEARCH_CPU_S);
	error_hint(&overrun, "use a simpler expression, a service's name, or a shorter time");
	worker_bound_cpu(SEARCH_CPU_S, &overrun);
	if (privileges_drop(&confinement, err) < 0)
		return -1;
	return pattern_new(expression, pattern, err);
}

int log_page_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *expression = json_get_text(arguments, "grep");
	owned(journal) journal = NULL;
	owned(pattern) pattern = NULL;
	owned(char) position = NULL;

	if (journal_open(json_get_text(arguments, "data_dir"), &journal, err) < 0 ||
	    (expression && compile_confined(expression, &pattern, err) < 0))
		return -1;

	const struct journal_query query = {
		.incarnation = json_get_text(arguments, "incarnation"),
		.label = json_get_text(arguments, "label"),
		.after = json_get_text(arguments, "after"),
		.created_us = json_get_number(arguments, "created_us"),
		.since_us = json_get_number(arguments, "since_us"),
		.until_us = json_get_number(arguments, "until_us"),
		.of_action = json_get_flag(arguments, "of_action"),
		.pattern = pattern,
		.last = (size_t)json_get_number(arguments, "last"),
	};
	owned(json) json = json_pack("{s[] so sb so}", "lines", "next", json_text(query.after),
				     "more", false, "ended",
				     json_moment(json_get_number(arguments, "ended")));
	struct page page = { json, (size_t)json_get_number(arguments, "limit") };

	if (query.incarnation &&
	    journal_search(journal, &query, add_line, &page, &position, err) < 0)
		return -1;
	/* A caller that follows would otherwise have the same lines searched again and again. */
	if (pattern && position && !json_get_flag(json, "more"))
		json_object_set_new(json, "next", json_text(position));
	*result = take(json);
	return 0;
}
