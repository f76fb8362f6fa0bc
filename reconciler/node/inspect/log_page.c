#include "node/inspect/log_page.h"

#include <string.h>

#include "node/systemd/journal.h"

enum { PAGE_BYTES_MAX = 1 << 20 };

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

int log_page_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	const struct journal_query query = {
		.data_dir = data_dir,
		.incarnation = json_get_text(arguments, "incarnation"),
		.label = json_get_text(arguments, "label"),
		.after = json_get_text(arguments, "after"),
		.since_us = json_get_number(arguments, "since_us"),
		.until_us = json_get_number(arguments, "until_us"),
		.last = (size_t)json_get_number(arguments, "last"),
	};
	owned(json) json = json_pack("{s[] so sb}", "lines", "next", json_text(query.after), "more",
				     false);
	struct page page = { json, (size_t)json_get_number(arguments, "limit") };

	if (query.incarnation && journal_read(&query, add_line, &page, err) < 0)
		return -1;
	*result = take(json);
	return 0;
}
