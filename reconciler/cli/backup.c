/* paddock backup run, paddock backup list and paddock backup restore */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/restore_host.h"
#include "cli/show/show.h"
#include "cli/show/table.h"
#include "spec/host/config.h"

static int run_backup(const struct invocation *cli, struct error *err)
{
	const char *stack = cli_operand(cli, 0);
	bool of_host = cli_option(cli, "host");
	owned(json) request = json_pack("{so sb}", "stack", json_text(stack), "host", of_host);
	owned(json) reply = NULL;

	if (of_host == (stack != NULL))
		return error_set(err, FAULT_USAGE, "name either a stack, or the host with --host");
	if (client_call(cli, "POST", "/v1/backups", request, &reply, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(reply);
	else
		puts(json_get_text(reply, "summary"));
	return 0;
}

/* Whoever can write to the repository chooses these texts. */
static void add_cell(struct strings *row, const json_t *backup, const char *key, const char *absent)
{
	owned(char) line = text_one_line(json_get_text(backup, key) ? json_get_text(backup, key) :
								      absent);

	strings_addf(row, text_equal(key, "revision") ? "%.7s" : "%s", line);
}

static int list_backups(const struct invocation *cli, struct error *err)
{
	owned(json) query = json_pack("{ss*}", "stack", cli_operand(cli, 0));
	owned(json) reply = NULL;
	scoped(table) table = { 0 };

	if (client_call(cli, "GET", "/v1/backups", query, &reply, err) < 0)
		return -1;

	const json_t *backups = json_object_get(reply, "backups");

	table_add(&table, "ID", "TAKEN", "STACK", "REVISION", "HOST");
	json_each (backup, backups) {
		struct strings *row = list_add(&table);

		add_cell(row, backup, "id", "-");
		add_cell(row, backup, "taken_at", "-");
		add_cell(row, backup, "stack", "(host)");
		add_cell(row, backup, "revision", "-");
		add_cell(row, backup, "host", "-");
	}
	if (cli->json)
		cli_print_json(reply);
	else if (json_array_size(backups) > 0)
		table_print(&table);
	else
		puts("no backups");
	return 0;
}

static int restore_backup(const struct invocation *cli, struct error *err)
{
	bool of_host = cli_option(cli, "host");
	owned(json) request = json_pack("{so so}", "stack", json_text(cli_operand(cli, 0)), "id",
					json_text(cli_operand(cli, 1)));
	owned(json) status = NULL;

	if (of_host ? cli_operand(cli, 1) != NULL : !cli_operand(cli, 0))
		return error_set(err, FAULT_USAGE, "name either a stack, or the host with --host");
	if (of_host)
		return restore_host(cli, cli_operand(cli, 0), err);
	if (client_call(cli, "POST", "/v1/backups/restore", request, &status, err) < 0)
		return -1;
	return show_replacement(cli, status);
}

CLI_COMMAND(backup_run) = {
	.position = 165,
	.name = "backup run",
	.operands = "[STACK]",
	.max_operands = 1,
	.reports = true,
	.summary = "back a stack up now, while it runs",
	.description =
		"Copies the stack's /state, HOME and `state` secrets, as of one instant, to the\n"
		"restic repository of the host's file. Then removes the backups beyond its `keep`.",
	.example = "paddock backup run shop",
	.options =
		(const struct cli_option[]){
			{ "host", 0, NULL, "back up the host's own keys and records instead" },
			{ 0 } },
	.run = run_backup,
};

CLI_COMMAND(backup_list) = {
	.position = 166,
	.name = "backup list",
	.operands = "[STACK]",
	.max_operands = 1,
	.reports = true,
	.summary = "show the backups in the repository",
	.description =
		"Lists the backups of one stack or of everything, oldest first, whichever host\n"
		"made them.",
	.example = "paddock backup list shop",
	.run = list_backups,
};

CLI_COMMAND(backup_restore) = {
	.position = 167,
	.name = "backup restore",
	.operands = "STACK [ID]",
	.max_operands = 2,
	.reports = true,
	.summary = "give a stack the data of a backup",
	.description =
		"Fetches that backup, or the stack's newest, and then stops the stack, gives it the\n"
		"data and starts it. The files that it had become a checkpoint first. With --host in\n"
		"place of STACK, it restores the host's own keys and records into a new data\n"
		"directory, before the reconciler is started there. An ID is required once several\n"
		"stacks have made backups under that name.",
	.example = "paddock backup restore shop",
	.options =
		(const struct cli_option[]){
			{ "host", 0, NULL, "restore the host's own keys and records" },
			{ "config", 0, "FILE",
			  "with --host: the host's file (default: " CONFIG_DEFAULT_PATH ")" },
			{ 0 } },
	.run = restore_backup,
};
