#include "cli/mcp/log_text.h"

#include <string.h>

#include "cli/client/client.h"
#include "cli/mcp/excerpt.h"

enum { LINES_MAX = 10000 };

/* The lines that are kept, the oldest first. */
struct log_tail {
	json_t *lines; /* each is {text, time}, with the text as it is shown */
	size_t size;   /* of the texts */
	size_t seen, dropped;
	json_t *last_dropped; /* or NULL */
};

static void log_tail_release(struct log_tail *tail)
{
	json_decref(tail->lines);
	json_decref(tail->last_dropped);
}

static void keep(struct log_tail *tail, const json_t *line, size_t max)
{
	const char *text = json_get_text(line, "text");
	size_t length = excerpt_fit(text, strlen(text), max / 4);
	scoped(buffer) shown = { 0 };

	buffer_printf(&shown, "%s | %.*s", json_get_text(line, "label"), (int)length, text);
	if (text[length])
		buffer_printf(&shown, " [%zu more bytes; logs with 'whole': true gives them]",
			      strlen(text + length));
	buffer_add_text(&shown, "\n");
	json_array_append_new(tail->lines, json_pack("{ss sO}", "text", shown.data, "time",
						     json_object_get(line, "time")));
	tail->size += shown.size;
	tail->seen++;
	while (tail->size > max || json_array_size(tail->lines) > LINES_MAX) {
		json_decref(tail->last_dropped);
		tail->last_dropped = json_incref(json_array_get(tail->lines, 0));
		tail->size -= strlen(json_get_text(tail->last_dropped, "text"));
		tail->dropped++;
		json_array_remove(tail->lines, 0);
	}
}

int log_text_add(struct tool_run *run, const char *stack, json_t *query, size_t max,
		 struct error *err)
{
	/* One line more than is ever kept shows that there are earlier ones. */
	size_t wanted = (size_t)MIN(json_get_number(query, "last"), LINES_MAX + 1);
	scoped(log_tail) tail = { json_array() };

	json_object_set_new(query, "last", json_integer((json_int_t)wanted));
	json_object_set_new(query, "limit", json_integer(LINES_MAX));
	for (bool more = true; more;) {
		owned(json) page = NULL;

		if (client_call_stack(run->cli, "GET", stack, "/logs", query, &page, err) < 0)
			return -1;

		const json_t *lines = json_object_get(page, "lines");

		json_each (line, lines)
			keep(&tail, line, max);
		/* A service that goes on printing would otherwise be followed for ever. */
		more = json_get_flag(page, "more") && tail.seen < wanted;
		json_object_del(query, "last");
		json_object_set(query, "after", json_object_get(page, "next"));
	}
	if (tail.dropped > 0)
		tool_add_note(run,
			      "%s%zu earlier lines are left out; ask logs with 'until': \"%s\", or "
			      "with 'grep' or 'service'",
			      tail.seen > LINES_MAX ? "at least " : "", tail.dropped,
			      json_get_text(tail.last_dropped, "time"));
	json_each (line, tail.lines)
		buffer_add_text(&run->text, json_get_text(line, "text"));
	return 0;
}
