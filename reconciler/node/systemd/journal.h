/*
 * Reading what stacks have printed from systemd's journal, and adding Paddock's own lines to it.
 *
 * Each unit logs under the identifier INCARNATION:LABEL. The label is SERVICE, SERVICE/N from the
 * second replica on, SERVICE/init, SERVICE/ready, SERVICE/build, build, or verify/CHECK.
 */
#pragma once

#include <stdint.h>

#include "base/json.h"
#include "node/systemd/host.h"

struct journal_query {
	const char *data_dir;
	const char *incarnation;
	const char *label; /* "db" also matches "db/init"; NULL matches all */
	int64_t since_us;  /* since 1970, or 0 */
	/*
	 * If not 0, the query is for the lines of one action, which ran from `since_us` until this
	 * time. Lines of the label's own unit are included from its last start, even if that was
	 * earlier. Other replicas are left out.
	 */
	int64_t until_us;
	const char *after; /* only lines after this cursor, or NULL; excludes `last` */
	size_t last;	   /* only that many lines from the end, or 0 */
	bool follow;	   /* wait for more, until the handler says to stop */
	int output_fd;	   /* if not 0, following also ends once nobody reads from this */
};

struct journal_line {
	int64_t time_us;
	const char *label, *text;
	const char *cursor;
};

/* Returns false to stop. */
typedef bool journal_handler(const struct journal_line *line, void *context);

/*
 * Passes each matching line to the handler. This works without the reconciler and without a running
 * host, and sees all that was printed before the call. Where the journal may have deleted lines,
 * the handler gets a line that says so.
 */
int journal_read(const struct journal_query *query, journal_handler *handle, void *context,
		 struct error *err);
/* Adds a line of Paddock's own, if the journal takes it. Enter the host first. */
void journal_note(const char *incarnation, const char *label, const char *text);
/* Notes that a unit with this identifier is about to start. Enter the host first. */
void journal_note_start(const char *identifier);
/* Waits, for a limited time, until the journal has read and timestamped all that was printed. */
void journal_catch_up(const struct host *host);
/*
 * If systemd could not start the program of a unit's invocation, returns the reason that it logged,
 * for the caller to free. Otherwise NULL.
 */
char *journal_start_failure(const char *data_dir, const char *invocation);

/* {time, time_us, label, text} */
json_t *journal_line_to_json(const struct journal_line *line);
