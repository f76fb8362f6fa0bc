/*
 * Reading what stacks have printed from systemd's journal, and adding Paddock's own lines to it.
 *
 * Each unit logs under the identifier INCARNATION:LABEL. The label is SERVICE, SERVICE/N from the
 * second replica on, SERVICE/init, SERVICE/ready, SERVICE/build, build, or verify/CHECK.
 */
#pragma once

#include <stdint.h>
#include <systemd/sd-journal.h>

#include "base/json.h"
#include "base/pattern.h"
#include "node/systemd/host.h"

struct journal_query {
	const char *data_dir;
	const char *incarnation;
	const char *label;  /* "db" also matches "db/init"; NULL matches all */
	int64_t created_us; /* a time before the stack printed anything, or 0 if none is known */
	int64_t since_us, until_us; /* since 1970, and both included; 0 leaves that end open */
	/*
	 * The query is for the lines of one action, which ran between those times. Lines of the
	 * label's own unit are included from its last start, even if that was earlier. Other
	 * replicas are left out.
	 */
	bool of_action;
	const struct pattern *pattern; /* only lines whose text it matches, or NULL */
	const char *after;	       /* only lines after this cursor, or NULL; excludes `last` */
	size_t last;		       /* only the last that many of those lines, or 0 */
	bool follow;   /* wait for more, until `until_us` or the handler says to stop */
	int output_fd; /* if not 0, following also ends once nobody reads from this */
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

/* The same in two steps, for a caller that gives up root between them. */
int journal_open(const char *data_dir, sd_journal **out, struct error *err);
DEFINE_OWNED_AS(journal, sd_journal, sd_journal_close)
/* `position` gets the cursor up to which the journal was read, or NULL. The caller frees it. */
int journal_search(sd_journal *journal, const struct journal_query *query, journal_handler *handle,
		   void *context, char **position, struct error *err);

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
/* The last line with that identifier since a time, for the caller to free; or NULL. */
char *journal_last_line(const char *data_dir, const char *identifier, int64_t since_us);

/* {time, time_us, label, text} */
json_t *journal_line_to_json(const struct journal_line *line);
