/*
 * The command line. A command is one CLI_COMMAND() in a file of its own, and is listed
 * nowhere else. Its options and its help come from that one description.
 */
#pragma once

#include "base/error.h"
#include "base/json.h"

struct cli_option {
	const char *name;  /* without the dashes */
	char letter;	   /* the short form, or 0 */
	const char *value; /* what the help calls its value; NULL for a flag */
	const char *help;
	bool repeats; /* it may be given several times; see cli_option_values() */
};

struct option_list {
	struct cli_option *items;
	size_t count;
};

/* One run of a command: its parsed command line. Functions take it as `cli`. */
struct invocation {
	const struct cli_command *command;
	char *data_dir;	     /* absolute */
	const char *url;     /* of a reconciler to ask instead of that directory's; or NULL */
	const char *api_key; /* or NULL */
	bool json;
	struct strings operands;
	struct strings trailing; /* what follows "--", for a command that `takes_trailing` */
	struct pairs options;	 /* by name; a flag's value is "" */
	struct strings repeated; /* NAME=VALUE for each use of an option that `repeats` */
};

struct cli_command {
	int position;	      /* the help lists commands in ascending order of this */
	const char *name;     /* one word, or two such as "audit log" */
	const char *operands; /* for the usage line, such as "STACK [SERVICE]" */
	size_t min_operands, max_operands;
	bool takes_trailing;
	bool reports;	     /* takes --json */
	const char *summary; /* NULL keeps a command that only Paddock runs out of the help */
	const char *description;
	const char *example;
	const struct cli_option *options; /* ended by an empty one; or NULL */
	/* Returns the exit status, or -1 with the error filled for main() to print. */
	int (*run)(const struct invocation *cli, struct error *err);
};

/* Defines a command, and adds it to those of cli/commands.h: `CLI_COMMAND(sync) = { ... };`. */
#define CLI_COMMAND(identifier) \
	static const struct cli_command command_##identifier; \
	static const struct cli_command *listed_##identifier \
		__attribute__((used, section("cli_commands"))) = &command_##identifier; \
	static const struct cli_command command_##identifier

/* An option's value, or NULL if it was not given. */
const char *cli_option(const struct invocation *cli, const char *name);
/* Adds each value of an option that `repeats`. */
void cli_option_values(const struct invocation *cli, const char *name, struct strings *into);
/* The same, but each value may be a list with commas. */
void cli_option_names(const struct invocation *cli, const char *name, struct strings *into);
/* If the option was given, sets the member of the same name in the request. */
void cli_pass_option(const struct invocation *cli, const char *name, json_t *request);
/* An operand, or NULL if there are fewer. */
const char *cli_operand(const struct invocation *cli, size_t index);
/* Refuses, with a hint, unless the caller is root. */
int cli_need_root(const struct invocation *cli, struct error *err);
/* The same, and also if PADDOCK_URL says that the caller means another host. */
int cli_need_this_host(const struct invocation *cli, struct error *err);
void cli_print_json(const json_t *value);

/* A command's own options, and then those that all commands take. */
void cli_list_options(const struct cli_command *command, struct option_list *options);
void option_list_release(struct option_list *options);

/* Reads the arguments that follow the command's name. Sets `help` if that was asked for. */
int cli_parse(struct invocation *cli, char **arguments, bool *help, struct error *err);
void cli_print_help(const struct cli_command *command);
void invocation_release(struct invocation *cli);
