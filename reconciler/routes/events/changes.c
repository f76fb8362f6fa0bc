#include "routes/events/changes.h"

#include <string.h>

#include "base/text.h"

static void add_text_event(struct buffer *events, const char *name, const char *data)
{
	buffer_printf(events, "event: %s\ndata: %s\n\n", name, data);
}

void event_add(struct buffer *events, const char *name, const json_t *data)
{
	owned(char) text = json_canonical(data);

	add_text_event(events, name, text);
}

/* A walk through the stacks of two statuses together, by name. */
struct walk {
	const json_t *befores, *afters;
	size_t before_index, after_index;
	json_t *before, *after; /* the present stack; NULL in the status that lacks it */
};

static struct walk walk_begin(const json_t *before, const json_t *after)
{
	return (struct walk){ json_object_get(before, "stacks"), json_object_get(after, "stacks") };
}

static int compare_names(const json_t *a, const json_t *b)
{
	return a == b ? 0 : strcmp(json_get_text(a, "name"), json_get_text(b, "name"));
}

/* Returns false at the end. */
static bool walk_next(struct walk *walk)
{
	walk->before_index += walk->before != NULL;
	walk->after_index += walk->after != NULL;

	json_t *before = json_array_get(walk->befores, walk->before_index);
	json_t *after = json_array_get(walk->afters, walk->after_index);
	int order = before && after ? compare_names(before, after) : 0;

	walk->before = order <= 0 ? before : NULL;
	walk->after = order >= 0 ? after : NULL;
	return before || after;
}

void changes_share(const json_t *before, json_t *after)
{
	for (struct walk walk = walk_begin(before, after); walk_next(&walk);)
		if (json_equal(walk.before, walk.after))
			json_array_set(json_object_get(after, "stacks"), walk.after_index,
				       walk.before);
}

/* `texts` has the stack beside its text, since two callers may see one stack differently. */
static const char *text_of(json_t *stack, json_t *texts)
{
	const char *name = json_get_text(stack, "name");

	if (!json_equal(json_object_get(json_object_get(texts, name), "stack"), stack)) {
		owned(char) text = json_canonical(stack);

		json_object_set_new(texts, name,
				    json_pack("{sO ss}", "stack", stack, "text", text));
	}
	return json_get_text(json_object_get(texts, name), "text");
}

static json_t *host_of(const json_t *status)
{
	json_t *host = json_copy((json_t *)status);

	json_object_del(host, "stacks");
	return host;
}

static void add_status(struct buffer *events, const json_t *status, json_t *texts)
{
	const json_t *stacks = json_object_get(status, "stacks");
	owned(json) host = host_of(status);
	owned(char) host_text = json_canonical(host);
	const char *separator = "";

	buffer_add_text(events, "event: status\ndata: {\"stacks\":[");
	json_each (stack, stacks) {
		buffer_add_text(events, separator);
		buffer_add_text(events, text_of(stack, texts));
		separator = ",";
	}
	/* The host's members, of which there are always some, go on in the same object. */
	buffer_printf(events, "],%s\n\n", host_text + strlen("{"));
}

static void add_gone(struct buffer *events, const json_t *stack)
{
	owned(json) data = json_pack("{ss}", "name", json_get_text(stack, "name"));

	event_add(events, "gone", data);
}

void changes_add(struct buffer *events, const json_t *before, const json_t *after, json_t *texts)
{
	if (!before) {
		add_status(events, after, texts);
		return;
	}

	owned(json) host_before = host_of(before);
	owned(json) host = host_of(after);

	for (struct walk walk = walk_begin(before, after); walk_next(&walk);)
		if (!walk.after)
			add_gone(events, walk.before);
		else if (!json_equal(walk.before, walk.after))
			add_text_event(events, "stack", text_of(walk.after, texts));
	if (!json_equal(host_before, host))
		event_add(events, "host", host);
}
