/* paddock audit log */
#include "audit/search.h"
#include "base/text.h"
#include "cli/client/client.h"

enum { PAGE = 500 };

struct listing {
	json_t *entries; /* if NULL, each entry is printed at once */
	uint64_t count;
};

static void show_entry(json_t *entry, void *context)
{
	struct listing *listing = context;
	const char *actor = json_get_text(entry, "actor"),
		   *summary = json_get_text(entry, "summary");
	owned(char) line = text_format("%.7s  %s  %s  (%s)%s%s", json_get_text(entry, "commit"),
				       json_get_text(entry, "time"),
				       json_get_text(entry, "subject"), actor ? actor : "unknown",
				       summary ? "  " : "", summary ? summary : "");
	owned(char) safe = text_one_line(line);

	listing->count++;
	if (listing->entries)
		json_array_append(listing->entries, entry);
	else
		puts(safe);
}

static int fetch_pages(const struct invocation *cli, json_t *filter, uint64_t limit,
		       struct listing *listing, struct error *err)
{
	while (listing->count < limit) {
		owned(json) page = NULL;

		json_object_set_new(filter, "limit",
				    json_sprintf("%d", (int)MIN(limit - listing->count, PAGE)));
		if (client_call(cli, "GET", "/v1/audit", filter, &page, err) < 0)
			return -1;

		const json_t *entries = json_object_get(page, "entries");

		json_each (entry, entries) {
			/* Root reads the trail without the reconciler, and so has no links. */
			json_object_del(entry, "url");
			json_object_del(entry, "source_url");
			show_entry(entry, listing);
		}
		if (!json_get_text(page, "next"))
			break;
		json_object_set(filter, "after", json_object_get(page, "next"));
	}
	return 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *count = cli_option(cli, "max-count");
	owned(json) filter = json_pack(
		"{so so so so so so}", "stack", json_text(cli_operand(cli, 0)), "since",
		json_text(cli_option(cli, "since")), "until", json_text(cli_option(cli, "until")),
		"actor", json_text(cli_option(cli, "actor")), "action",
		json_text(cli_option(cli, "action")), "limit", json_text(count));
	owned(json) entries = cli->json ? json_array() : NULL;
	struct listing listing = { entries };
	uint64_t limit = UINT64_MAX;

	if (count && !text_to_number(count, UINT64_MAX, &limit))
		return error_set(err, FAULT_USAGE, "-n takes a number, not '%s'", count);
	if ((client_is_root(cli) ? audit_search(cli->data_dir, filter, show_entry, &listing, err) :
				   fetch_pages(cli, filter, limit, &listing, err)) < 0)
		return -1;
	if (cli->json)
		cli_print_json(entries);
	else if (listing.count == 0)
		fputs("no entry of the audit trail matches\n", stderr);
	return 0;
}

static const struct cli_option options[] = {
	{ "since", 0, "TIME", "only from this time on" },
	{ "until", 0, "TIME", "only up to this time" },
	{ "actor", 0, "ACTOR", "only this actor, such as unix:root, or this kind, such as git:" },
	{ "action", 0, "ACTION", "only this action, such as provision or exec" },
	{ "max-count", 'n', "N", "at most the newest N entries" },
	{ 0 },
};

CLI_COMMAND(audit_log) = {
	.position = 240,
	.name = "audit log",
	.operands = "[STACK]",
	.max_operands = 1,
	.reports = true,
	.summary = "list what was done, newest first",
	.description =
		"Reads this host's audit trail, also while the reconciler is down. A TIME is\n"
		"as in 2030-01-02T15:04:05Z, a date in UTC, or a duration ago such as 2h.",
	.example = "paddock audit log shop --since 2d --action update",
	.options = options,
	.run = run,
};
