#include "audit/search.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "spec/fields/quantity.h"

enum { DAY_S = 24 * 60 * 60 };

struct filter {
	const char *stack, *actor, *action, *result;
	int64_t since, until; /* both included */
	uint64_t limit;
};

static int read_moment(const json_t *query, const char *option, int64_t *moment, struct error *err)
{
	const char *text = json_get_text(query, option);
	int64_t ago = 0;

	if (!text)
		return 0;
	if (clock_parse(text, moment)) {
		/* As a value of `until`, a date means the end of that day. */
		if (text_equal(option, "until") && !strchr(text, 'T'))
			*moment += DAY_S - 1;
		return 0;
	}
	if (duration_parse(text, &ago, err) < 0) {
		error_set(err, FAULT_USAGE, "'%s' takes a time, not '%s'", option, text);
		return error_hint(err,
				  "write 2030-01-02T15:04:05Z, 2030-01-02, or 2h for 2 hours ago");
	}
	*moment = clock_now() - ago;
	return 0;
}

static int read_filter(const json_t *query, struct filter *filter, struct error *err)
{
	const char *limit = json_get_text(query, "limit");

	*filter = (struct filter){
		.stack = json_get_text(query, "stack"),
		.actor = json_get_text(query, "actor"),
		.action = json_get_text(query, "action"),
		.result = json_get_text(query, "result"),
		.until = INT64_MAX,
		.limit = UINT64_MAX,
	};
	if (limit && !text_to_number(limit, UINT64_MAX, &filter->limit))
		return error_set(err, FAULT_USAGE, "the limit is a number, not '%s'", limit);
	if (read_moment(query, "since", &filter->since, err) < 0)
		return -1;
	return read_moment(query, "until", &filter->until, err);
}

static const char *trailer(const struct history_entry *entry, const char *key)
{
	return pairs_get(&entry->message.trailers, key);
}

/* The actor "git:dev@example.test" matches that text, "git:" and "dev@example.test". */
static bool is_actor(const char *actor, const char *wanted)
{
	const char *colon = actor ? strchr(actor, ':') : NULL;

	return text_equal(actor, wanted) ||
	       (colon && (text_equal(colon + 1, wanted) || text_after(actor, wanted) == colon + 1));
}

static bool matches(const struct filter *filter, const struct history_entry *entry)
{
	return entry->commit.time >= filter->since && entry->commit.time <= filter->until &&
	       (!filter->stack || text_equal(trailer(entry, TRAILER_STACK), filter->stack)) &&
	       (!filter->action || text_equal(trailer(entry, TRAILER_ACTION), filter->action)) &&
	       (!filter->result || text_equal(trailer(entry, TRAILER_RESULT), filter->result)) &&
	       (!filter->actor || is_actor(trailer(entry, TRAILER_ACTOR), filter->actor));
}

static json_t *entry_to_json(const struct history_entry *entry)
{
	const char *operation = trailer(entry, TRAILER_OPERATION);
	uint64_t number = 0;
	bool numbered = operation && text_to_number(operation, INT64_MAX, &number);
	json_t *json = json_object();

	json_object_set_new(json, "commit", json_text(entry->commit.id));
	json_object_set_new(json, "time", json_moment(entry->commit.time));
	json_object_set_new(json, "subject", json_text(entry->message.subject));
	json_object_set_new(json, "action", json_text(trailer(entry, TRAILER_ACTION)));
	json_object_set_new(json, "stack", json_text(trailer(entry, TRAILER_STACK)));
	json_object_set_new(json, "result", json_text(trailer(entry, TRAILER_RESULT)));
	json_object_set_new(json, "operation",
			    numbered ? json_integer((json_int_t)number) : json_null());
	json_object_set_new(json, "source", json_text(trailer(entry, TRAILER_SOURCE)));
	json_object_set_new(json, "actor", json_text(trailer(entry, TRAILER_ACTOR)));
	json_object_set_new(json, "summary", json_text(entry->message.summary));
	json_object_set_new(json, "trailers", json_from_pairs(&entry->message.trailers));
	return json;
}

int audit_search_stretch(const struct history *history, struct audit_stretch *stretch,
			 const json_t *query, audit_found *found, void *context, struct error *err)
{
	owned(char) next = text_copy(stretch->first);
	struct filter filter;

	if (read_filter(query, &filter, err) < 0)
		return -1;
	/* The walk goes on past `since`: a clock that was set back leaves times out of order. */
	for (uint64_t left = stretch->length; next && left > 0 && filter.limit > 0; left--) {
		scoped(history_entry) entry = { 0 };

		if (history_read_entry(history->repo, next, &entry, err) < 0)
			return -1;
		if (matches(&filter, &entry)) {
			owned(json) json = entry_to_json(&entry);

			found(json, context);
			filter.limit--;
		}
		text_move(&next, take(entry.commit.parent));
		text_move(&stretch->stopped_at, next ? take(entry.commit.id) : NULL);
	}
	return 0;
}

void audit_stretch_release(struct audit_stretch *stretch)
{
	text_set(&stretch->stopped_at, NULL);
}

int audit_search(const char *data_dir, const json_t *query, audit_found *found, void *context,
		 struct error *err)
{
	scoped(history) history = { 0 };
	struct filter checked;

	/* A malformed query is reported as such even where there is no trail. */
	if (read_filter(query, &checked, err) < 0 || history_open(&history, data_dir, err) < 0)
		return -1;

	scoped(audit_stretch) all = { history.tip, UINT64_MAX };

	return audit_search_stretch(&history, &all, query, found, context, err);
}
