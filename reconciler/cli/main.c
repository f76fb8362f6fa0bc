/* Finds the command that the arguments name, runs it, and prints its error. */
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"

extern const struct cli_command command_init, command_import, command_validate, command_plan,
	command_serve, command_sync, command_status, command_logs, command_exec, command_verify,
	command_service, command_up, command_down, command_diff, command_renew, command_snapshot,
	command_sweep, command_confirm, command_erase, command_recreate, command_token_mint,
	command_token_verify, command_token_rotate, command_audit_log, command_audit_verify,
	command_audit_key, command_doctor, command_shutdown, command_webhook_sign, command_schema,
	command_describe, command_executor, command_deputy, command_key_create, command_key_list,
	command_key_revoke, command_mcp, command_mcp_tool, command_workflow_run,
	command_workflow_status, command_turn;

/* In the order of the help. A command without a summary is Paddock's own, and not listed. */
static const struct cli_command *const commands[] = {
	&command_init,	       &command_import,	      &command_validate,	&command_plan,
	&command_serve,	       &command_sync,	      &command_status,		&command_logs,
	&command_exec,	       &command_verify,	      &command_service,		&command_up,
	&command_down,	       &command_diff,	      &command_renew,		&command_snapshot,
	&command_sweep,	       &command_confirm,      &command_erase,		&command_recreate,
	&command_token_mint,   &command_token_verify, &command_token_rotate,	&command_audit_log,
	&command_audit_verify, &command_audit_key,    &command_key_create,	&command_key_list,
	&command_key_revoke,   &command_workflow_run, &command_workflow_status, &command_mcp,
	&command_doctor,       &command_shutdown,     &command_webhook_sign,	&command_schema,
	&command_describe,     &command_executor,     &command_deputy,		&command_mcp_tool,
	&command_turn,
};

const struct cli_command *cli_command_at(size_t index)
{
	return index < ARRAY_SIZE(commands) ? commands[index] : NULL;
}

/* Lists the commands whose name starts with the prefix. */
static void print_overview(const char *prefix, FILE *to)
{
	fputs("usage: paddock COMMAND [OPTIONS]\n\n"
	      "Paddock runs the stacks that a Git repository declares, each isolated under\n"
	      "systemd, and writes every action back as a signed commit.\n\ncommands:\n",
	      to);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i]->summary && text_after(commands[i]->name, prefix))
			fprintf(to, "  %-16s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nexample:\n  paddock serve --repo /srv/infra.git\n"
	      "\n'paddock COMMAND --help' tells more.\n",
	      to);
}

/* Adds the second words of the commands that start with this one, as "audit log" does. */
static void list_subcommands(const char *word, struct strings *second_words)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const char *rest = text_after(commands[i]->name, word);

		if (rest && *rest == ' ')
			strings_add(second_words, rest + 1);
	}
}

static int refuse_unknown(const char *name, struct error *err)
{
	scoped(strings) names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i]->summary)
			strings_add(&names, commands[i]->name);

	const char *closest = text_closest(name, (const char *const *)names.items, names.count);

	error_set(err, FAULT_USAGE, "unknown command '%s'", name);
	if (closest)
		return error_hint(err, "did you mean '%s'?", closest);
	return error_hint(err, "'paddock --help' lists the commands");
}

/* Removes the first word that is not an option, so that options may come before the command. */
static char *take_word(struct strings *arguments)
{
	for (size_t i = 0; i < arguments->count && !text_equal(arguments->items[i], "--"); i++) {
		char *word = arguments->items[i];

		if (text_equal(word, "--data-dir")) {
			i++;
		} else if (word[0] != '-') {
			memmove(&arguments->items[i], &arguments->items[i + 1],
				(arguments->count-- - i) * sizeof(char *));
			return word;
		}
	}
	return NULL;
}

static int run_command(const struct cli_command *command, const struct strings *arguments,
		       struct error *err)
{
	scoped(invocation) call = { .command = command };
	bool help = false;

	if (cli_parse(&call, arguments->items, &help, err) < 0)
		return -1;
	if (!help)
		return command->run(&call, err);
	cli_print_help(command);
	return 0;
}

static int run(struct strings *arguments, struct error *err)
{
	scoped(strings) second_words = { 0 };
	owned(char) name = take_word(arguments);

	if (text_equal(name, "help")) {
		text_move(&name, take_word(arguments));
		strings_add(arguments, "--help");
	}

	bool help = strings_contain(arguments, "--help") || strings_contain(arguments, "-h");

	if (!name && strings_contain(arguments, "--version")) {
		puts("paddock " PADDOCK_VERSION);
		return 0;
	}
	if (name)
		list_subcommands(name, &second_words);

	owned(char) second = second_words.count > 0 ? take_word(arguments) : NULL;

	if (!name || (second_words.count > 0 && !second)) {
		print_overview(name ? name : "", help ? stdout : stderr);
		return help ? 0 : EXIT_USAGE;
	}
	if (second)
		text_move(&name, text_format("%s %s", name, second));

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (text_equal(commands[i]->name, name))
			return run_command(commands[i], arguments, err);
	return refuse_unknown(name, err);
}

int main(int argc, char **argv)
{
	scoped(strings) arguments = { 0 };
	scoped(error) err = { 0 };

	if (argc > 0)
		strings_add_array(&arguments, (const char *const *)argv + 1);

	int status = run(&arguments, &err);

	if (fflush(stdout) != 0 && status == 0)
		status = error_errno(&err, "cannot write the output");
	if (status >= 0)
		return status;
	error_print(&err, stderr);
	return err.kind == FAULT_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
