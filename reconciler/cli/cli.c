#include "cli/cli.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"

static const struct cli_option json_option = { "json", 0, NULL, "report as JSON" };
static const struct cli_option help_option = { "help", 'h', NULL, "show this help" };
static const struct cli_option data_dir_option = {
	"data-dir", 0, "DIR",
	"the data directory (default: $PADDOCK_DATA_DIR, or " LAYOUT_DEFAULT_DIRECTORY ")"
};

void option_list_release(struct option_list *options)
{
	free(options->items);
}

void cli_list_options(const struct cli_command *command, struct option_list *options)
{
	for (const struct cli_option *option = command->options; option && option->name; option++)
		*list_add(options) = *option;
	if (command->reports)
		*list_add(options) = json_option;
	*list_add(options) = data_dir_option;
	*list_add(options) = help_option;
}

static int find_option(const struct option_list *options, const char *written,
		       const struct cli_option **found, struct error *err)
{
	scoped(strings) names = { 0 };

	list_each (option, options) {
		if (text_equal(text_after(written, "--"), option->name) ||
		    (written[1] == option->letter && written[2] == '\0')) {
			*found = option;
			return 0;
		}
		strings_addf(&names, "--%s", option->name);
	}

	const char *closest = text_closest(written, (const char *const *)names.items, names.count);

	error_set(err, FAULT_USAGE, "unknown option '%s'", written);
	return closest ? error_hint(err, "did you mean '%s'?", closest) : -1;
}

/* Reads the option at *cursor, and leaves the cursor on the last argument that it used. */
static int read_option(struct invocation *cli, const struct option_list *options, char ***cursor,
		       struct error *err)
{
	const char *argument = **cursor;
	size_t length = argument[1] == '-' ? strcspn(argument, "=") : 2;
	owned(char) written = text_slice(argument, length);
	/* Attached, as in --name=VALUE and -nVALUE. */
	const char *value = argument[length] ? argument + length + (argument[length] == '=') : NULL;
	const struct cli_option *option = NULL;

	if (find_option(options, written, &option, err) < 0)
		return -1;
	if (!option->value && value)
		return error_set(err, FAULT_USAGE, "option '%s' takes no value", written);
	if (option->value && !value && (*cursor)[1])
		value = *++*cursor;
	if (option->value && (!value || !*value))
		return error_set(err, FAULT_USAGE, "option '%s' needs a value", written);
	if (option->repeats)
		strings_addf(&cli->repeated, "%s=%s", option->name, value ? value : "");
	pairs_set(&cli->options, option->name, value ? value : "");
	return 0;
}

static int check_operands(const struct invocation *cli, struct error *err)
{
	const struct cli_command *command = cli->command;

	if (cli->operands.count > command->max_operands)
		error_set(err, FAULT_USAGE, "unexpected argument '%s'",
			  cli->operands.items[command->max_operands]);
	else if (cli->operands.count < command->min_operands ||
		 (command->takes_trailing && cli->trailing.count == 0))
		error_set(err, FAULT_USAGE, "too few arguments");
	else
		return 0;
	return error_hint(err, "usage: paddock %s %s", command->name,
			  command->operands ? command->operands : "[OPTIONS]");
}

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static char *choose_data_dir(const struct invocation *cli)
{
	const char *chosen = cli_option(cli, "data-dir");

	if (!chosen)
		chosen = variable("PADDOCK_DATA_DIR");
	return path_absolute(chosen ? chosen : LAYOUT_DEFAULT_DIRECTORY);
}

int cli_parse(struct invocation *cli, char **arguments, bool *help, struct error *err)
{
	scoped(option_list) options = { 0 };

	cli_list_options(cli->command, &options);
	for (char **at = arguments; *at; at++) {
		if (text_equal(*at, "--")) {
			strings_add_array(cli->command->takes_trailing ? &cli->trailing :
									 &cli->operands,
					  (const char *const *)at + 1);
			break;
		}
		if ((*at)[0] != '-' || (*at)[1] == '\0')
			strings_add(&cli->operands, *at);
		else if (read_option(cli, &options, &at, err) < 0)
			return -1;
	}
	cli->json = cli_option(cli, "json") != NULL;
	cli->data_dir = choose_data_dir(cli);
	cli->url = cli_option(cli, "data-dir") ? NULL : variable("PADDOCK_URL");
	/* An empty key counts, so that a failed 'key create' gives an agent no rights of root. */
	cli->api_key = getenv("PADDOCK_API_KEY");
	*help = cli_option(cli, "help") != NULL;
	return *help ? 0 : check_operands(cli, err);
}

void cli_print_help(const struct cli_command *command)
{
	scoped(option_list) options = { 0 };
	scoped(strings) example = { 0 };

	printf("usage: paddock %s [OPTIONS]%s%s\n\n%s\n\noptions:\n", command->name,
	       command->operands ? " " : "", command->operands ? command->operands : "",
	       command->description);
	cli_list_options(command, &options);
	list_each (option, &options) {
		owned(char) letter = option->letter ? text_format("-%c,", option->letter) : NULL;
		owned(char) form = text_format("%s %s", option->name,
					       option->value ? option->value : "");

		printf("  %3s --%-16s %s\n", letter ? letter : "", form, option->help);
	}
	puts("\nexample:");
	strings_split(&example, command->example, "\n");
	list_each (line, &example)
		printf("  %s\n", *line);
}

const char *cli_option(const struct invocation *cli, const char *name)
{
	return pairs_get(&cli->options, name);
}

void cli_option_values(const struct invocation *cli, const char *name, struct strings *into)
{
	owned(char) prefix = text_format("%s=", name);

	list_each (use, &cli->repeated)
		if (text_after(*use, prefix))
			strings_add(into, text_after(*use, prefix));
}

void cli_option_names(const struct invocation *cli, const char *name, struct strings *into)
{
	scoped(strings) values = { 0 };

	cli_option_values(cli, name, &values);
	list_each (value, &values)
		strings_split(into, *value, ",");
}

void cli_pass_option(const struct invocation *cli, const char *name, json_t *request)
{
	if (cli_option(cli, name))
		json_object_set_new(request, name, json_text(cli_option(cli, name)));
}

const char *cli_operand(const struct invocation *cli, size_t index)
{
	return index < cli->operands.count ? cli->operands.items[index] : NULL;
}

int cli_need_root(const struct invocation *cli, struct error *err)
{
	if (geteuid() == 0)
		return 0;
	error_set(err, FAULT_DENIED, "'paddock %s' needs root", cli->command->name);
	return error_hint(err, "run it with sudo");
}

int cli_need_this_host(const struct invocation *cli, struct error *err)
{
	if (cli->url) {
		error_set(err, FAULT_USAGE,
			  "'paddock %s' acts on this machine, not through PADDOCK_URL",
			  cli->command->name);
		return error_hint(err, "unset that, or name the directory with --data-dir");
	}
	return cli_need_root(cli, err);
}

void cli_print_json(const json_t *value)
{
	owned(char) text = json_pretty(value);

	fputs(text, stdout);
}

void invocation_release(struct invocation *cli)
{
	free(cli->data_dir);
	strings_release(&cli->operands);
	strings_release(&cli->trailing);
	pairs_release(&cli->options);
	strings_release(&cli->repeated);
}
