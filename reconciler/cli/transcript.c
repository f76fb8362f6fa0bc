/* paddock transcript */
#include "base/json_bytes.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"
#include "cli/show/show_entry.h"

/* Gives the last page, with the entries of all pages and the first problem that any had. */
static int fetch(const struct invocation *cli, json_t **out, struct error *err)
{
	owned(json) query = json_object();
	owned(json) entries = json_array();
	owned(json) problem = NULL;
	owned(json) page = NULL;

	cli_pass_option(cli, "id", query);
	do {
		json_decref(take(page));
		if (client_call_stack(cli, "GET", cli_operand(cli, 0), "/transcript", query, &page,
				      err) < 0)
			return -1;
		json_array_extend(entries, json_object_get(page, "entries"));
		if (!problem && !json_get_flag(page, "intact"))
			problem = json_incref(json_object_get(page, "problem"));
		/* The name may come to stand for a new stack between two pages. */
		json_object_set(query, "id", json_object_get(page, "id"));
		json_object_set(query, "after", json_object_get(page, "next"));
	} while (json_get_number(page, "next"));
	json_object_set(page, "entries", entries);
	json_object_del(page, "next");
	if (problem)
		json_object_update_new(page,
				       json_pack("{sb sO}", "intact", false, "problem", problem));
	*out = take(page);
	return 0;
}

static void show_span(const char *title, const json_t *transcript)
{
	const char *ended = json_get_text(transcript, "ended");
	owned(char) line = text_format("%s %lld, from %s until %s", title,
				       (long long)json_get_number(transcript, "id"),
				       json_get_text(transcript, "began"), ended ? ended : "now");
	owned(char) safe = text_one_line(line);

	puts(safe);
}

static void show_whole(const json_t *transcript)
{
	const json_t *entries = json_object_get(transcript, "entries"), *previous = NULL;
	const json_t *others = json_object_get(transcript, "others");
	long long dropped = json_get_number(transcript, "dropped");
	long long lost = json_get_number(transcript, "lost");
	owned(char) digest = text_one_line(json_get_text(transcript, "digest"));

	show_span("Transcript", transcript);
	json_each (other, others)
		show_span("Another stack of this name has --id", other);
	if (dropped > 0)
		printf("Older entries that have been dropped: %lld\n", dropped);
	json_each (entry, entries) {
		show_entry(entry, previous);
		previous = entry;
	}
	putchar('\n');
	if (lost > 0)
		printf("Entries that are only on the audit trail, for lack of room: %lld\n", lost);
	if (!json_get_flag(transcript, "intact"))
		return;
	if (json_get_flag(transcript, "committed"))
		printf("The transcript matches the audit trail: %s\n", digest);
	else
		printf("The audit trail cannot be written, and does not have this digest yet: %s\n",
		       digest);
}

static int show_patch(const json_t *transcript, struct error *err)
{
	const json_t *entries = json_object_get(transcript, "entries"), *found = NULL;
	scoped(buffer) patch = { 0 };

	json_each (entry, entries)
		if (text_equal(json_get_text(entry, "kind"), "patch"))
			found = entry;
	if (!found) {
		error_set(err, FAULT_MISSING, "the transcript has no final patch");
		return error_hint(err, "a requested stack gets one as it ends; until then, use "
				       "'paddock diff'");
	}
	if (json_get_text(found, "error"))
		return error_set(err, FAULT_MISSING, "the final patch could not be taken: %s",
				 json_get_text(found, "error"));
	if (json_get_bytes(found, "patch", &patch, err) < 0)
		return -1;
	show_patch_bytes(&patch);
	if (json_get_flag(found, "truncated"))
		return error_set(err, FAULT_INPUT,
				 "only the first %zu bytes of the patch were kept", patch.size);
	return 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) transcript = NULL;
	int result = 0;

	if (cli->json && cli_option(cli, "patch"))
		return error_set(err, FAULT_USAGE, "give --json or --patch, not both");
	if (fetch(cli, &transcript, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(transcript);
	else if (cli_option(cli, "patch"))
		result = show_patch(transcript, err);
	else
		show_whole(transcript);
	fflush(stdout);
	if (json_get_flag(transcript, "intact"))
		return result;
	return error_set(err, FAULT_INPUT, "the transcript does not match the audit trail: %s",
			 json_get_text(transcript, "problem"));
}

CLI_COMMAND(transcript) = {
	.position = 145,
	.name = "transcript",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "show what was run, read and written in a stack, also after its end",
	.description =
		"Lists each command, file operation and action, with the first and last 8 KiB of its\n"
		"input and output, and a requested stack's final patch. Secrets are masked. It exits\n"
		"with 1 if the transcript does not have the digest that the audit trail has of it.",
	.example = "paddock transcript staging-3fa9c1 --patch | git apply",
	.options =
		(const struct cli_option[]){
			{ "patch", 0, NULL, "print only the final patch" },
			{ "id", 0, "ID", "show that of an earlier stack of this name" },
			{ 0 },
		},
	.run = run,
};
