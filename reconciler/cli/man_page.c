#include "cli/man_page.h"

#include "base/text.h"
#include "cli/commands.h"
#include "model/layout.h"
#include "spec/host/config.h"

static const char top[] =
	".TH PADDOCK 1 \"\" \"Paddock " PADDOCK_VERSION "\"\n"
	".ad l\n"
	".nh\n"
	".SH NAME\n"
	"paddock \\- run isolated stacks of services from YAML in Git\n"
	".SH SYNOPSIS\n"
	".B paddock\n"
	".IR COMMAND \" [\" OPTIONS ]\n"
	".br\n"
	".B paddock \\-\\-version\n"
	".SH DESCRIPTION\n"
	"Paddock runs the stacks that a Git repository declares, each isolated under systemd,\n"
	"and writes every action back as a signed commit.\n"
	"The reconciler is\n"
	".BR paddock.service .\n"
	".SH COMMANDS\n";

static const char bottom[] = ".SH EXIT STATUS\n"
			     "0 if done, 1 if failed or refused, 2 for wrong usage.\n"
			     ".B exec\n"
			     "exits as its command did.\n"
			     ".SH FILES\n"
			     ".TP\n"
			     ".I " CONFIG_DEFAULT_PATH "\n"
			     "The host's file, which names the repository.\n"
			     ".TP\n"
			     ".I " LAYOUT_DEFAULT_DIRECTORY "\n"
			     "The data directory: the stacks' data, the audit trail and its key.\n"
			     ".SH SEE ALSO\n"
			     ".BR git (1),\n"
			     ".BR systemctl (1),\n"
			     "and the manual in\n"
			     ".I share/doc/paddock\n"
			     "below the prefix of the installation.\n";

/* Prints the text as lines that roff takes literally. */
static void print_text(const char *text)
{
	/* At the start of a line, \& keeps a dot from being a request. */
	fputs("\\&", stdout);
	for (; *text; text++) {
		const char *escaped = *text == '\\' ? "\\e" :
				      *text == '-'  ? "\\-" :
				      *text == '\'' ? "\\(aq" :
				      *text == '\n' ? "\n\\&" :
						      NULL;

		if (escaped)
			fputs(escaped, stdout);
		else
			putchar(*text);
	}
	putchar('\n');
}

static void print_option(const struct cli_option *option)
{
	owned(char) letter = option->letter ? text_format("-%c, ", option->letter) : text_copy("");
	owned(char) form = text_format("%s--%s%s%s", letter, option->name, option->value ? " " : "",
				       option->value ? option->value : "");

	puts(".TP\n.B");
	print_text(form);
	print_text(option->help);
}

static void print_command(const struct cli_command *command, const struct option_list *common)
{
	owned(char) usage = text_format("paddock %s%s%s", command->name,
					command->operands ? " " : "",
					command->operands ? command->operands : "");
	scoped(option_list) options = { 0 };

	puts(".SS");
	print_text(usage);
	print_text(command->description);
	cli_list_options(command, &options);
	for (size_t i = 0; i < options.count - common->count; i++)
		print_option(&options.items[i]);
	puts(".PP\nExample:\n.RS\n.EX");
	print_text(command->example);
	puts(".EE\n.RE");
}

void man_page_print(void)
{
	scoped(option_list) common = { 0 };

	cli_list_options(&(struct cli_command){ 0 }, &common);
	fputs(top, stdout);
	for (size_t i = 0; cli_command_at(i); i++)
		if (cli_command_at(i)->summary)
			print_command(cli_command_at(i), &common);
	puts(".SH OPTIONS\nEvery command takes these.");
	list_each (option, &common)
		print_option(option);
	fputs(bottom, stdout);
}
