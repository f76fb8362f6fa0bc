/* paddock logs */
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/client.h"
#include "model/lookup.h"
#include "node/systemd/journal.h"

enum { FOLLOW_MS = 1000 };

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

static int read_locally(const struct invocation *cli, uint64_t last, struct printer *printer,
			struct error *err)
{
	const char *label = cli_operand(cli, 1);
	owned(record) record = NULL;

	if (client_record(cli, cli_operand(cli, 0), &record, err) < 0 ||
	    (label && lookup_label(record, label, err) < 0))
		return -1;
	list_each (service, &record->release->spec->services)
		if (!label)
			printer->label_width = MAX(printer->label_width,
						   (int)strlen(service->name));

	struct journal_query query = { .data_dir = cli->data_dir,
				       .incarnation = record->incarnation,
				       .label = label,
				       .last = last,
				       .follow = printer->follow,
				       .output_fd = STDOUT_FILENO };

	return journal_read(&query, on_line, printer, err);
}

/* Pauses, unless nobody reads the output any more. */
static bool is_still_read(void)
{
	return poll(&(struct pollfd){ STDOUT_FILENO }, 1, FOLLOW_MS) <= 0;
}

static int fetch_pages(const struct invocation *cli, uint64_t last, struct printer *printer,
		       struct error *err)
{
	owned(json) query = json_pack("{so so}", "service", json_text(cli_operand(cli, 1)), "last",
				      last ? json_integer((json_int_t)last) : json_null());

	for (bool more = true; more || (printer->follow && is_still_read());) {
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
		json_object_del(query, "last");
		json_object_set(query, "after", json_object_get(page, "next"));
	}
	return 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *lines = cli_option(cli, "lines");
	struct printer printer = { .json = cli->json, .follow = cli_option(cli, "follow") };
	uint64_t last = 0;

	if (lines && (!text_to_number(lines, INT32_MAX, &last) || last == 0))
		return error_set(err, FAULT_USAGE, "--lines takes a number above 0, not '%s'",
				 lines);
	return (client_is_root(cli) ? read_locally : fetch_pages)(cli, last, &printer, err);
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
		"line is one object. For root it works while the reconciler is down.",
	.example = "paddock logs shop api -f -n 20",
	.options =
		(const struct cli_option[]){
			{ "follow", 'f', NULL, "wait for more lines, until interrupted" },
			{ "lines", 'n', "N", "start with the last N lines" },
			{ 0 },
		},
	.run = run,
};
