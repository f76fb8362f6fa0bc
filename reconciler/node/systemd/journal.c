#include "node/systemd/journal.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <systemd/sd-messages.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define IDENTIFIER "SYSLOG_IDENTIFIER"
/* The fields of journal_note_start(). */
#define STARTED "PADDOCK_STARTED"
#define STARTED_US "PADDOCK_STARTED_US"

#define ROTATED_NOTICE \
	"paddock: the journal has deleted its oldest lines; any from before this time are gone"
#define SPLIT_NOTICE " [paddock: this line is too long, and continues in the next]"
/*
 * A cursor with this prefix means the place just before its entry. ROTATED_NOTICE has such a
 * cursor.
 */
#define BEFORE "before;"

enum { SYNC_TIMEOUT_MS = 10000, RECHECK_MS = 1000 };

struct reader {
	const struct journal_query *query;
	journal_handler *handle;
	void *context;
	sd_journal *journal;
	int64_t started_us; /* with `of_action`: when the label's unit was last started, or 0 */
	bool stopped;
	char *position; /* the cursor up to which all has been read, or NULL */
};

/* journald answers this only after it has written all that was waiting in its sockets. */
void journal_catch_up(const struct host *host)
{
	static const char request[] = "{\"method\":\"io.systemd.Journal.Synchronize\"}";
	owned_fd stream = host_dial(host, JOURNAL_CONTROL_SOCKET);
	struct pollfd answer = { .fd = stream, .events = POLLIN };

	if (stream >= 0 && send(stream, request, sizeof(request), MSG_NOSIGNAL) > 0)
		TEMP_FAILURE_RETRY(poll(&answer, 1, SYNC_TIMEOUT_MS));
}

static int open_journal(const char *data_dir, sd_journal **journal)
{
	owned(char) own = host_file(data_dir, HOST_FILE_JOURNAL);
	scoped(error) ignored = { 0 };
	owned(host) host = NULL;

	if (host_find(data_dir, &host, &ignored) == 0)
		journal_catch_up(host);
	if (host ? host_state_of(host)->embedded : file_exists(own))
		return sd_journal_open_directory(journal, own, 0);
	return sd_journal_open(journal, SD_JOURNAL_LOCAL_ONLY);
}

/* Returns the label of an identifier if the query asks for it, and otherwise NULL. */
static const char *wanted_label(const struct journal_query *query, const char *identifier)
{
	const char *rest = text_after(identifier, query->incarnation);
	const char *label = rest ? text_after(rest, ":") : NULL;
	uint64_t replica = 0;

	if (!label || !query->label || text_equal(label, query->label))
		return label;
	rest = text_after(label, query->label);
	if (!rest || *rest != '/')
		return NULL;
	return query->of_action && text_to_number(rest + 1, UINT32_MAX, &replica) ? NULL : label;
}

/* The value in "NAME=VALUE", which may hold any byte; a NUL becomes a space. */
static char *field_value(const char *field, size_t size, const char *name)
{
	size_t skipped = strlen(name) + 1;
	scoped(buffer) value = { 0 };

	buffer_add(&value, field + skipped, size - skipped);
	for (size_t i = 0; i < value.size; i++)
		if (!value.data[i])
			value.data[i] = ' ';
	return buffer_take(&value);
}

static char *read_field(sd_journal *journal, const char *name)
{
	const void *field;
	size_t size;

	if (sd_journal_get_data(journal, name, &field, &size) < 0)
		return text_copy("");
	return field_value(field, size, name);
}

/*
 * The journal can match only whole values, so each wanted identifier is added by name. Returns how
 * many there are.
 */
static int match_identifiers(const struct reader *reader)
{
	scoped(strings) matches = { 0 };
	int result = sd_journal_query_unique(reader->journal, IDENTIFIER);
	const void *field;
	size_t size;

	while (result >= 0 && (result = sd_journal_enumerate_available_unique(reader->journal,
									      &field, &size)) > 0) {
		owned(char) identifier = field_value(field, size, IDENTIFIER);

		if (wanted_label(reader->query, identifier))
			strings_addf(&matches, IDENTIFIER "=%s", identifier);
	}
	list_each (match, &matches)
		if (result >= 0)
			result = sd_journal_add_match(reader->journal, *match, 0);
	return result < 0 ? result : (int)matches.count;
}

/* When the journal read the current entry, or 0. */
static int64_t entry_time_us(sd_journal *journal)
{
	uint64_t time_us = 0;

	return sd_journal_get_realtime_usec(journal, &time_us) < 0 ? 0 : (int64_t)time_us;
}

static char *read_text(sd_journal *journal)
{
	owned(char) text = read_field(journal, "MESSAGE");
	owned(char) ending = read_field(journal, "_LINE_BREAK");

	return text_equal(ending, "line-max") ? text_format("%s" SPLIT_NOTICE, text) : take(text);
}

/*
 * If the action found the unit already running or failed, its lines from before the action count
 * too.
 */
static int64_t earliest_us(const struct reader *reader, const char *label)
{
	if (reader->started_us && text_equal(label, reader->query->label))
		return reader->started_us;
	return MAX(reader->started_us, reader->query->since_us);
}

static void deliver(struct reader *reader)
{
	owned(char) identifier = read_field(reader->journal, IDENTIFIER);
	const char *label = wanted_label(reader->query, identifier);
	int64_t time_us = entry_time_us(reader->journal), until_us = reader->query->until_us;

	if (until_us && time_us > until_us)
		reader->stopped = true;
	if (reader->stopped || !label || !time_us || time_us < earliest_us(reader, label))
		return;

	owned(char) text = read_text(reader->journal);
	owned(char) cursor = NULL;

	if (reader->query->pattern && !pattern_matches(reader->query->pattern, text))
		return;
	sd_journal_get_cursor(reader->journal, &cursor);

	struct journal_line line = { time_us, label, text, cursor };

	reader->stopped = !reader->handle(&line, reader->context);
}

static const char *entry_of(const char *cursor)
{
	const char *entry = text_after(cursor, BEFORE);

	return entry ? entry : cursor;
}

/* Whether the entry of a cursor has been deleted. The journal must have no matches. */
static bool is_deleted(sd_journal *journal, const char *cursor)
{
	const char *entry = entry_of(cursor);

	return sd_journal_seek_cursor(journal, entry) >= 0 && sd_journal_next(journal) > 0 &&
	       sd_journal_test_cursor(journal, entry) == 0;
}

/* The journal's oldest entry, if it is not the first that the journal ever had. */
struct oldest {
	char *cursor; /* with BEFORE; NULL if nothing has been deleted */
	int64_t time_us;
};

static void oldest_release(struct oldest *oldest)
{
	free(oldest->cursor);
}

/* The journal must have no matches. */
static void find_oldest(sd_journal *journal, struct oldest *oldest)
{
	owned(char) cursor = NULL;

	/* A cursor holds the entry's serial number, which systemd 252 gives in no other way. */
	if (sd_journal_seek_head(journal) >= 0 && sd_journal_next(journal) > 0 &&
	    sd_journal_get_cursor(journal, &cursor) >= 0 && !strstr(cursor, ";i=1;"))
		*oldest = (struct oldest){ text_format(BEFORE "%s", cursor),
					   entry_time_us(journal) };
}

static void deliver_rotation(struct reader *reader, const struct oldest *oldest)
{
	const char *label = reader->query->label;
	struct journal_line line = { oldest->time_us, label ? label : "paddock", ROTATED_NOTICE,
				     oldest->cursor };

	reader->stopped = !reader->handle(&line, reader->context);
}

/* Whether deleted entries may have held lines that the query asks for, leaving `last` aside. */
static bool reaches_deleted(const struct reader *reader, const struct oldest *oldest)
{
	const struct journal_query *query = reader->query;

	if (!oldest->cursor || oldest->time_us <= earliest_us(reader, query->label))
		return false;
	return query->after ? is_deleted(reader->journal, query->after) :
			      query->created_us && query->created_us < oldest->time_us;
}

static void note_position(struct reader *reader)
{
	char *cursor = NULL;

	if (sd_journal_get_cursor(reader->journal, &cursor) >= 0)
		text_move(&reader->position, cursor);
}

/*
 * Delivers the lines from the current one to the end. `result` is that of the step to the current
 * one.
 */
static int deliver_from(struct reader *reader, int result)
{
	for (; result > 0 && !reader->stopped; result = sd_journal_next(reader->journal)) {
		deliver(reader);
		note_position(reader);
	}
	return result;
}

/* Moves to the first entry after the cursor, whose own entry may be filtered out or deleted. */
static int step_past(sd_journal *journal, const char *cursor)
{
	int result = sd_journal_seek_cursor(journal, entry_of(cursor));

	if (result >= 0)
		result = sd_journal_next(journal);
	if (result > 0 && !text_after(cursor, BEFORE) &&
	    sd_journal_test_cursor(journal, cursor) > 0)
		return sd_journal_next(journal);
	return result;
}

/* Steps back over up to `count` entries from the query's end, and returns over how many. */
static int step_back(const struct reader *reader, size_t count)
{
	if (reader->query->until_us)
		sd_journal_seek_realtime_usec(reader->journal, (uint64_t)reader->query->until_us);
	else
		sd_journal_seek_tail(reader->journal);
	return sd_journal_previous_skip(reader->journal, MIN(count, INT32_MAX));
}

/* Finds when the label's unit was last started. Lines before that are from an earlier release. */
static void find_start(struct reader *reader)
{
	owned(char) match = text_format(STARTED "=%s:%s", reader->query->incarnation,
					reader->query->label);
	sd_journal *journal = reader->journal;
	uint64_t started_us = 0;

	if (sd_journal_add_match(journal, match, 0) >= 0 && step_back(reader, 1) > 0) {
		owned(char) moment = read_field(journal, STARTED_US);

		if (text_to_number(moment, INT64_MAX, &started_us))
			reader->started_us = (int64_t)started_us;
	}
	sd_journal_flush_matches(journal);
}

/* Leaves the journal so that the next entry is the first one after the cursor. */
static int seek_after(sd_journal *journal, const char *cursor)
{
	if (!cursor)
		return sd_journal_seek_head(journal);

	int result = sd_journal_seek_cursor(journal, cursor);

	return result < 0 ? result : sd_journal_next(journal);
}

/* As step_back(), but counts only the entries that the pattern matches. */
static int step_back_over_matches(const struct reader *reader)
{
	const struct journal_query *query = reader->query;
	sd_journal *journal = reader->journal;
	owned(char) earliest = NULL;
	int found = 0, result = step_back(reader, 1);

	while (result > 0 && entry_time_us(journal) >= earliest_us(reader, query->label)) {
		owned(char) text = read_text(journal);

		if (pattern_matches(query->pattern, text)) {
			free(take(earliest));
			result = sd_journal_get_cursor(journal, &earliest);
			found++;
		}
		if (result < 0 || (size_t)found == query->last)
			break;
		result = sd_journal_previous(journal);
	}
	if (result >= 0 && earliest)
		result = seek_after(journal, earliest);
	return result < 0 ? result : found;
}

/* Moves to the first line that the query asks for. Returns 0 if there is none. */
static int step_to_first(const struct reader *reader)
{
	if (reader->query->after)
		return step_past(reader->journal, reader->query->after);
	if (reader->query->last > 0 && reader->query->pattern)
		return step_back_over_matches(reader);
	if (reader->query->last > 0)
		return step_back(reader, reader->query->last);
	if (reader->query->since_us && !reader->query->of_action)
		sd_journal_seek_realtime_usec(reader->journal, (uint64_t)reader->query->since_us);
	else
		sd_journal_seek_head(reader->journal);
	return sd_journal_next(reader->journal);
}

static int read_existing(struct reader *reader)
{
	const struct journal_query *query = reader->query;
	scoped(oldest) oldest = { 0 };

	if (query->of_action && query->label)
		find_start(reader);
	find_oldest(reader->journal, &oldest);

	bool rotated = reaches_deleted(reader, &oldest);
	int result = match_identifiers(reader);

	if (result > 0)
		result = step_to_first(reader);
	if (rotated && result >= 0 && (!query->last || (size_t)result < query->last))
		deliver_rotation(reader, &oldest);
	return deliver_from(reader, result);
}

/*
 * Finds the position again after journal files have come or gone. If the reader was slow, some may
 * have been deleted unread.
 */
static int resume(struct reader *reader)
{
	scoped(oldest) oldest = { 0 };

	if (is_deleted(reader->journal, reader->position))
		find_oldest(reader->journal, &oldest);
	if (!oldest.cursor)
		return seek_after(reader->journal, reader->position);
	deliver_rotation(reader, &oldest);
	return sd_journal_seek_head(reader->journal);
}

/*
 * Follows new lines. It uses no matches, since a service that has not printed yet has no identifier
 * to match.
 */
static int follow(struct reader *reader)
{
	sd_journal *journal = reader->journal;
	struct pollfd awaited[] = {
		{ .fd = sd_journal_get_fd(journal), .events = POLLIN },
		{ .fd = reader->query->output_fd ? reader->query->output_fd : -1 },
	};

	sd_journal_flush_matches(journal);

	int result = seek_after(journal, reader->position);

	while (result >= 0 && !awaited[1].revents) {
		bool is_over = reader->query->until_us && clock_now_us() > reader->query->until_us;

		result = deliver_from(reader, sd_journal_next(journal));
		if (result < 0 || reader->stopped || is_over)
			break;
		poll(awaited, ARRAY_SIZE(awaited), RECHECK_MS);
		result = sd_journal_process(journal);
		if (result == SD_JOURNAL_INVALIDATE && reader->position)
			result = resume(reader);
	}
	return result;
}

static int read_all(struct reader *reader)
{
	int result = sd_journal_set_data_threshold(reader->journal, 0);

	/* sd-journal notices changes only after its descriptor has been asked for. */
	if (result >= 0 && reader->query->follow)
		result = sd_journal_get_fd(reader->journal);
	/* Following starts here if the journal has no line of this stack yet. */
	if (sd_journal_seek_tail(reader->journal) >= 0 && sd_journal_previous(reader->journal) > 0)
		note_position(reader);
	if (result >= 0)
		result = read_existing(reader);
	if (result < 0 || reader->stopped || !reader->query->follow)
		return result;
	return follow(reader);
}

int journal_open(const char *data_dir, sd_journal **out, struct error *err)
{
	int result = open_journal(data_dir, out);

	return result < 0 ? error_code(err, -result, "cannot read the journal") : 0;
}

int journal_search(sd_journal *journal, const struct journal_query *query, journal_handler *handle,
		   void *context, char **position, struct error *err)
{
	struct reader reader = { query, handle, context, journal };
	int result = read_all(&reader);

	*position = reader.position;
	if (result == -EINVAL && query->after)
		return error_set(err, FAULT_USAGE, "that is not a cursor of the logs");
	return result < 0 ? error_code(err, -result, "cannot read the journal") : 0;
}

int journal_read(const struct journal_query *query, journal_handler *handle, void *context,
		 struct error *err)
{
	owned(journal) journal = NULL;
	owned(char) position = NULL;

	if (journal_open(query->data_dir, &journal, err) < 0)
		return -1;
	return journal_search(journal, query, handle, context, &position, err);
}

void journal_note(const char *incarnation, const char *label, const char *text)
{
	sd_journal_send("MESSAGE=%s", text, IDENTIFIER "=%s:%s", incarnation, label, NULL);
}

/* The note carries its own time, since the journal may read it after the unit's first lines. */
void journal_note_start(const char *identifier)
{
	sd_journal_send("MESSAGE=starting %s", identifier, IDENTIFIER "=paddock", STARTED "=%s",
			identifier, STARTED_US "=%lld", (long long)clock_now_us(), NULL);
}

/* systemd logs the details, if it has any, and then the step at which it failed. */
char *journal_start_failure(const char *data_dir, const char *invocation)
{
	owned(char) match = text_format("INVOCATION_ID=%s", invocation);
	owned(journal) journal = NULL;
	owned(char) details = NULL;

	if (open_journal(data_dir, &journal) < 0 || sd_journal_add_match(journal, match, 0) < 0 ||
	    sd_journal_add_match(journal, "_UID=0", 0) < 0 ||
	    sd_journal_add_match(journal, "PRIORITY=3", 0) < 0)
		return NULL;
	while (sd_journal_next(journal) > 0) {
		owned(char) kind = read_field(journal, "MESSAGE_ID");
		owned(char) message = read_field(journal, "MESSAGE");
		const char *after_unit = strstr(message, ".service: ");

		if (!details)
			details = text_copy(after_unit ? strchr(after_unit, ' ') + 1 : message);
		if (text_equal(kind, SD_MESSAGE_SPAWN_FAILED_STR))
			return take(details);
	}
	return NULL;
}

char *journal_last_line(const char *data_dir, const char *identifier, int64_t since_us)
{
	owned(char) match = text_format(IDENTIFIER "=%s", identifier);
	owned(journal) journal = NULL;

	if (open_journal(data_dir, &journal) < 0 || sd_journal_add_match(journal, match, 0) < 0 ||
	    sd_journal_seek_tail(journal) < 0 || sd_journal_previous(journal) <= 0 ||
	    entry_time_us(journal) < since_us)
		return NULL;
	return read_text(journal);
}

json_t *journal_line_to_json(const struct journal_line *line)
{
	return json_pack("{so sI so so}", "time", json_moment(line->time_us / 1000000), "time_us",
			 (json_int_t)line->time_us, "label", json_text(line->label), "text",
			 json_text(line->text));
}
