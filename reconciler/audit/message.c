#include "audit/message.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/strings.h"
#include "base/text.h"

/* Adds nothing for NULL. */
static void add_field(struct buffer *out, const char *before, const char *text)
{
	owned(char) line = text ? text_one_line(text) : NULL;

	if (line)
		buffer_printf(out, "%s%s", before, line);
}

static void add_trailer(struct buffer *out, const char *key, const char *value)
{
	if (!value)
		return;
	for (; *key; key++)
		buffer_add(out, isalnum((unsigned char)*key) ? key : "-", 1);
	add_field(out, ": ", value);
	buffer_add_text(out, "\n");
}

/*
 * Tells whether a summary must be indented. Git stops looking for trailers at "---" and at a
 * scissors comment, and a search for ^Paddock- would mistake a summary that starts so for a
 * trailer.
 */
static bool needs_indent(const char *summary)
{
	return strchr("-# ", *summary) || strncasecmp(summary, "Paddock-", strlen("Paddock-")) == 0;
}

char *message_format(const struct trail_entry *entry)
{
	owned(char) operation = entry->operation ? text_format("%" PRIu64, entry->operation) : NULL;
	struct buffer out = { 0 };

	add_field(&out, "", entry->action);
	add_field(&out, " ", entry->stack);
	add_field(&out, ": ", entry->result);
	if (entry->summary && *entry->summary)
		add_field(&out, needs_indent(entry->summary) ? "\n\n " : "\n\n", entry->summary);
	buffer_add_text(&out, "\n\n");
	add_trailer(&out, TRAILER_ACTION, entry->action);
	add_trailer(&out, TRAILER_STACK, entry->stack);
	add_trailer(&out, TRAILER_RESULT, entry->result);
	add_trailer(&out, TRAILER_OPERATION, operation);
	add_trailer(&out, TRAILER_SOURCE, entry->source);
	add_trailer(&out, TRAILER_ACTOR, entry->actor);
	if (entry->trailers)
		list_each (trailer, entry->trailers)
			add_trailer(&out, trailer->key, trailer->value);
	return buffer_take(&out);
}

static void parse_trailers(const char *paragraph, struct pairs *trailers)
{
	scoped(strings) lines = { 0 };

	strings_split(&lines, paragraph, "\n");
	list_each (line, &lines) {
		char *colon = strstr(*line, ": ");

		if (!colon)
			continue;
		*colon = '\0';
		if (!pairs_get(trailers, *line))
			pairs_set(trailers, *line, colon + 2);
	}
}

void message_parse(const char *text, struct message *message)
{
	const char *second = strstr(text, "\n\n");
	const char *third = second ? strstr(second + 2, "\n\n") : NULL;

	*message = (struct message){ .subject = text_slice(text, strcspn(text, "\n")) };
	if (third) {
		const char *summary = second + (second[2] == ' ' ? 3 : 2);

		message->summary = text_slice(summary, (size_t)(third - summary));
	}
	if (second)
		parse_trailers(third ? third : second, &message->trailers);
}

static char *format_again(const struct message *message, uint64_t operation)
{
	static const char *const common[] = { TRAILER_ACTION,	 TRAILER_STACK,	 TRAILER_RESULT,
					      TRAILER_OPERATION, TRAILER_SOURCE, TRAILER_ACTOR };
	const struct pairs *trailers = &message->trailers;
	scoped(pairs) further = { 0 };

	list_each (trailer, trailers)
		if (text_index(trailer->key, common, ARRAY_SIZE(common)) < 0)
			pairs_set(&further, trailer->key, trailer->value);
	return message_format(&(struct trail_entry){
		.action = pairs_get(trailers, TRAILER_ACTION),
		.stack = pairs_get(trailers, TRAILER_STACK),
		.result = pairs_get(trailers, TRAILER_RESULT),
		.summary = message->summary,
		.operation = operation,
		.source = pairs_get(trailers, TRAILER_SOURCE),
		.actor = pairs_get(trailers, TRAILER_ACTOR),
		.trailers = &further,
	});
}

int message_parse_strictly(const char *text, struct message *message, uint64_t *operation,
			   struct error *err)
{
	static const char *const required[] = { TRAILER_ACTION, TRAILER_RESULT, TRAILER_OPERATION,
						TRAILER_ACTOR };

	message_parse(text, message);
	for (size_t i = 0; i < ARRAY_SIZE(required); i++)
		if (!pairs_get(&message->trailers, required[i]))
			return error_set(err, FAULT_INPUT, "its message has no %s", required[i]);
	if (!text_to_number(pairs_get(&message->trailers, TRAILER_OPERATION), INT64_MAX, operation))
		return error_set(err, FAULT_INPUT, "its " TRAILER_OPERATION " is not a number");

	owned(char) again = format_again(message, *operation);

	if (!text_equal(text, again))
		return error_set(err, FAULT_INPUT, "its message is not as Paddock writes one");
	return 0;
}

void message_release(struct message *message)
{
	free(message->subject);
	free(message->summary);
	pairs_release(&message->trailers);
}
