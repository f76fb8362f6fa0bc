/* paddock logs */
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "ledger/log_source.h"
#include "ledger/settings.h"
#include "model/lookup.h"
#include "model/time_range.h"
#include "node/systemd/journal.h"

enum { FOLLOW_MS = 1000 };

struct filter {
	const char *label, *grep; /* or NULL */
	struct time_range range;
	uint64_t last; /* or 0 */
};

struct printer {
	bool json, follow;
	int label_width;
};

static bool print_line(const struct printer *printer, const json_t *line)
{
	if (printer->json) {
		/* In ASCII, since JSON leaves some control characters as they are. */
		json_dumpf(line, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
		putchar('\n');
	} else {
		owned(char) label = text_one_line(json_get_text(line, "label"));
		owned(char) text = text_one_line(json_get_text(line, "text"));

		printf("%s %-*s | %s\n", json_get_text(line, "time"), printer->label_width, label,
		       text);
	}
	if (printer->follow)
		fflush(stdout);
	return !ferror(stdout);
}

static bool on_line(const struct journal_line *line, void *printer)
{
	owned(json) json = journal_line_to_json(line);

	return print_line(printer, json);
}

static int find_source(const struct invocation *cli, struct log_source *source, struct error *err)
{
	const char *stack = cli_operand(cli, 0);
	scoped(settings) settings = { 0 };
	owned(record) record = NULL;

	if (client_record(cli, stack, &record, err) < 0 && err->kind != FAULT_MISSING)
		return -1;

	/* It may name a similar stack, or say that the reconciler is not running. */
	owned(char) hint = take(err->hint);

	error_release(err);
	if (log_source_find(cli->data_dir, stack, record, source, err) < 0) {
		text_set(&err->hint, hint);
		return -1;
	}
	if (source->ended && settings_load(cli->data_dir, &settings, err) < 0)
		return -1;
	return log_source_check_kept(source, stack, settings.keep_logs_s, err);
}

static int read_locally(const struct invocation *cli, const struct filter *filter,
			struct printer *printer, struct error *err)
{
	const char *label = filter->label;
	scoped(log_source) source = { 0 };
	owned(pattern) pattern = NULL;

	if ((filter->grep && pattern_new(filter->grep, &pattern, err) < 0) ||
	    find_source(cli, &source, err) < 0 ||
	    (label && lookup_label(cli_operand(cli, 0), &source.services, label, err) < 0))
		return -1;
	list_each (service, &source.services)
		if (!label)
			printer->label_width = MAX(printer->label_width, (int)strlen(*service));

	struct journal_query query = { .data_dir = cli->data_dir,
				       .incarnation = source.incarnation,
				       .label = label,
				       .created_us = source.created_us,
				       .since_us = filter->range.since_us,
				       .until_us = filter->range.until_us,
				       .pattern = pattern,
				       .last = filter->last,
				       .follow = printer->follow && !source.ended,
				       .output_fd = STDOUT_FILENO };

	return source.incarnation ? journal_read(&query, on_line, printer, err) : 0;
}

/* Pauses, unless nobody reads the output any more. */
static bool is_still_read(void)
{
	return poll(&(struct pollfd){ STDOUT_FILENO }, 1, FOLLOW_MS) <= 0;
}

/* The times are sent as dates, so that "10m" means the same for every page. */
static int fetch_pages(const struct invocation *cli, const struct filter *filter,
		       struct printer *printer, struct error *err)
{
	owned(json) query = json_pack("{so so so so so}", "service", json_text(filter->label),
				      "grep", json_text(filter->grep), "since",
				      json_moment(filter->range.since_us / 1000000), "until",
				      json_moment(filter->range.until_us / 1000000), "last",
				      filter->last ? json_integer((json_int_t)filter->last) :
						     json_null());

	for (bool more = true; more || (printer->follow && is_still_read());) {
		bool is_over = filter->range.until_us && clock_now_us() > filter->range.until_us;
		owned(json) page = NULL;

		if (client_call_stack(cli, "GET", cli_operand(cli, 0), "/logs", query, &page, err) <
		    0)
			return -1;

		const json_t *lines = json_object_get(page, "lines");

		json_each (line, lines)
			printer->label_width = MAX(printer->label_width,
						   (int)strlen(json_get_text(line, "label")));
		json_each (line, lines)
			if (!print_line(printer, line))
				return 0;
		more = json_get_flag(page, "more");
		if (!more && (is_over || json_get_text(page, "ended")))
			break;
		json_object_del(query, "last");
		json_object_set(query, "after", json_object_get(page, "next"));
	}
	return 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *lines = cli_option(cli, "lines");
	struct printer printer = { .json = cli->json, .follow = cli_option(cli, "follow") };
	struct filter filter = { cli_operand(cli, 1), cli_option(cli, "grep") };

	if (lines && (!text_to_number(lines, INT32_MAX, &filter.last) || filter.last == 0))
		return error_set(err, FAULT_USAGE, "--lines takes a number above 0, not '%s'",
				 lines);
	if (time_range_parse(cli_option(cli, "since"), cli_option(cli, "until"), &filter.range,
			     err) < 0)
		return -1;
	return (client_is_root(cli) ? read_locally : fetch_pages)(cli, &filter, &printer, err);
}

CLI_COMMAND(logs) = {
	.position = 80,
	.name = "logs",
	.operands = "STACK [SERVICE]",
	.min_operands = 1,
	.max_operands = 2,
	.reports = true,
	.summary = "show what a stack's services have printed",
	.description =
		"Prints each line with its time (UTC) and label. SERVICE also takes a label such as\n"
		"'db/init', 'mailer/2', 'build', 'verify', 'on_clone' or 'egress'. With --json, each\n"
		"line is one object. For root it works while the reconciler is down. A TIME is as\n"
		"in 2030-01-02T15:04:05Z, a date in UTC, or a duration ago such as 2h. The logs of a\n"
		"stack that has ended can be read for the host's 'keep_logs'.",
	.example = "paddock logs shop api -f -n 20",
	.options =
		(const struct cli_option[]){
			{ "follow", 'f', NULL, "wait for more lines, until interrupted" },
			{ "lines", 'n', "N", "start with the last N lines that match" },
			{ "since", 0, "TIME", "only from this time on" },
			{ "until", 0, "TIME", "only up to this time" },
			{ "grep", 0, "REGEX", "only lines whose text matches, as with 'grep -E'" },
			{ 0 },
		},
	.run = run,
};
