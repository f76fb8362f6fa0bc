#include "cli/commands.h"

#include <string.h>

#include "base/text.h"

/* The linker gathers what CLI_COMMAND() defines between these two symbols. */
extern const struct cli_command *first_command[] __asm__("__start_cli_commands");
extern const struct cli_command *end_of_commands[] __asm__("__stop_cli_commands");

static int compare_positions(const void *a, const void *b)
{
	const struct cli_command *const *left = a, *const *right = b;

	return (*left)->position - (*right)->position;
}

static size_t count_commands(void)
{
	return (size_t)(end_of_commands - first_command);
}

const struct cli_command *cli_command_at(size_t index)
{
	static bool sorted;

	if (!sorted)
		qsort(first_command, count_commands(), sizeof(void *), compare_positions);
	sorted = true;
	return index < count_commands() ? first_command[index] : NULL;
}

/* Lists the commands whose name starts with the prefix. */
static void print_overview(const char *prefix, FILE *to)
{
	fputs("usage: paddock COMMAND [OPTIONS]\n\n"
	      "Paddock runs the stacks that a Git repository declares, each isolated under\n"
	      "systemd, and writes every action back as a signed commit.\n\ncommands:\n",
	      to);
	for (size_t i = 0; cli_command_at(i); i++)
		if (cli_command_at(i)->summary && text_after(cli_command_at(i)->name, prefix))
			fprintf(to, "  %-16s %s\n", cli_command_at(i)->name,
				cli_command_at(i)->summary);
	fputs("\nexample:\n  paddock serve --repo /srv/infra.git\n"
	      "\n'paddock COMMAND --help' tells more.\n",
	      to);
}

/* Adds the second words of the commands that start with this one, as "audit log" does. */
static void list_subcommands(const char *word, struct strings *second_words)
{
	for (size_t i = 0; cli_command_at(i); i++) {
		const char *rest = text_after(cli_command_at(i)->name, word);

		if (rest && *rest == ' ')
			strings_add(second_words, rest + 1);
	}
}

static int refuse_unknown(const char *name, struct error *err)
{
	scoped(strings) names = { 0 };

	for (size_t i = 0; cli_command_at(i); i++)
		if (cli_command_at(i)->summary)
			strings_add(&names, cli_command_at(i)->name);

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
	scoped(invocation) cli = { .command = command };
	bool help = false;

	if (cli_parse(&cli, arguments->items, &help, err) < 0)
		return -1;
	if (!help)
		return command->run(&cli, err);
	cli_print_help(command);
	return 0;
}

int cli_dispatch(struct strings *arguments, struct error *err)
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

	for (size_t i = 0; cli_command_at(i); i++)
		if (text_equal(cli_command_at(i)->name, name))
			return run_command(cli_command_at(i), arguments, err);
	return refuse_unknown(name, err);
}
