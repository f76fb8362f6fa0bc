/* paddock doctor */
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "node/front/front_checks.h"
#include "node/machine/storage_checks.h"
#include "spec/host/console_check.h"

static const char *const level_names[] = {
	[FINDING_OK] = "ok",
	[FINDING_WARNING] = "warning",
	[FINDING_FAILED] = "failed",
	[FINDING_UNCHECKED] = "unchecked",
};

static void print_json(const struct findings *findings, size_t failures)
{
	json_t *checks = json_array();
	owned(json) report = json_pack("{sb so}", "ok", failures == 0, "checks", checks);

	list_each (finding, findings)
		json_array_append_new(checks, json_pack("{ss ss so so}", "name", finding->name,
							"result", level_names[finding->level],
							"message", json_text(finding->text), "hint",
							json_text(finding->hint)));
	cli_print_json(report);
}

static void print_table(const struct findings *findings, size_t failures)
{
	list_each (finding, findings) {
		printf("%-10s %-12s %s\n", level_names[finding->level], finding->name,
		       finding->text);
		if (finding->hint)
			printf("%-23s hint: %s\n", "", finding->hint);
	}
	if (failures > 0)
		printf("%zu check%s failed\n", failures, plural(failures));
	else
		puts("this machine can run stacks");
}

static void check_console(const struct config *config, struct findings *findings)
{
	scoped(error) err = { 0 };

	if (console_check(config, &err) == 0)
		return;

	/* Only root may be able to read the client secret. */
	bool is_unreadable = err.kind == FAULT_DENIED && geteuid() != 0;

	*list_add(findings) = (struct finding){ "console",
						is_unreadable ? FINDING_UNCHECKED : FINDING_FAILED,
						take(err.text), take(err.hint) };
}

static int run(const struct invocation *cli, struct error *err)
{
	scoped(findings) findings = { 0 };
	scoped(config) config = { 0 };
	size_t failures = 0;

	if (config_load(cli_option(cli, "config"), &config, err) < 0)
		return -1;
	requirements_check(cli->data_dir, config.runtime, &findings);
	check_console(&config, &findings);
	storage_checks_add(cli->data_dir, &config, &findings);
	front_checks_add(cli->data_dir, &config, &findings);
	list_each (finding, &findings)
		failures += finding->level == FINDING_FAILED;
	if (cli->json)
		print_json(&findings, failures);
	else
		print_table(&findings, failures);
	return failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

CLI_COMMAND(doctor) = {
	.position = 330,
	.name = "doctor",
	.reports = true,
	.summary = "check that this machine can run stacks",
	.description =
		"Checks what 'paddock serve' needs, and says what to do about each thing that is\n"
		"missing. It changes nothing. Without root, some checks are left out.",
	.example = "sudo paddock doctor",
	.options =
		(const struct cli_option[]){
			{ "config", 0, "FILE",
			  "the host's file (default: " CONFIG_DEFAULT_PATH ")" },
			{ 0 },
		},
	.run = run,
};
