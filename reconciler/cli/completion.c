#include "cli/completion.h"

#include <string.h>

#include "base/text.h"
#include "cli/commands.h"

static const char bash_top[] =
	"# Completes the arguments of paddock. Made from the program's table of commands.\n"
	"_paddock() {\n"
	"\tlocal cur=${COMP_WORDS[COMP_CWORD]} said= next= options= i\n"
	"\tfor ((i = 1; i < COMP_CWORD; i++)); do\n"
	"\t\tcase ${COMP_WORDS[i]} in\n"
	"\t\t--data-dir) ((i++)) ;;\n"
	"\t\t--) return ;;\n"
	"\t\t-*) ;;\n"
	"\t\t*) said+=\"${COMP_WORDS[i]} \" ;;\n"
	"\t\tesac\n"
	"\tdone\n"
	"\t((i == COMP_CWORD)) || return 0\n"
	"\tcase $said in\n";

static const char bash_bottom[] = "\tesac\n"
				  "\t[[ $cur != -* ]] || next=$options\n"
				  "\tmapfile -t COMPREPLY < <(compgen -W \"$next\" -- \"$cur\")\n"
				  "}\n"
				  "complete -o default -F _paddock paddock\n";

static const char zsh_top[] = "#compdef paddock\n"
			      "# Made from the program's table of commands.\n"
			      "local said= i\n"
			      "local -a next flags\n"
			      "for ((i = 2; i < CURRENT; i++)); do\n"
			      "\tcase $words[i] in\n"
			      "\t--data-dir) ((i++)) ;;\n"
			      "\t--) break ;;\n"
			      "\t-*) ;;\n"
			      "\t*) said+=\"$words[i] \" ;;\n"
			      "\tesac\n"
			      "done\n"
			      "((i == CURRENT)) && case $said in\n";

static const char zsh_bottom[] = "esac\n"
				 "[[ $PREFIX != -* ]] || next=($flags)\n"
				 "if (($#next)); then _describe paddock next; else _files; fi\n";

/* The words that may follow the ones already typed, each with its explanation. */
struct candidates {
	char *typed; /* each word followed by a space */
	bool open;   /* anything may follow those words */
	struct pairs words, options;
};

struct candidate_lists {
	struct candidates *items;
	size_t count;
};

static void candidate_lists_release(struct candidate_lists *candidate_lists)
{
	list_each (candidates, candidate_lists) {
		free(candidates->typed);
		pairs_release(&candidates->words);
		pairs_release(&candidates->options);
	}
	free(candidate_lists->items);
}

static struct candidates *candidates_after(struct candidate_lists *candidate_lists,
					   const char *typed, bool open)
{
	list_each (candidates, candidate_lists)
		if (text_equal(candidates->typed, typed) && candidates->open == open)
			return candidates;

	struct candidates *added = list_add(candidate_lists);

	*added = (struct candidates){ .typed = text_copy(typed), .open = open };
	return added;
}

static void add_options(struct candidates *candidates, const struct cli_command *command)
{
	scoped(option_list) options = { 0 };

	cli_list_options(command, &options);
	list_each (option, &options) {
		owned(char) word = text_format("--%s", option->name);

		pairs_set(&candidates->options, word, option->help);
	}
}

/* A first operand such as "start|stop" is a choice of words. */
static void add_choices(struct candidate_lists *candidate_lists, const char *typed,
			const struct cli_command *command)
{
	const char *operands = command->operands ? command->operands : "";
	owned(char) first = text_slice(operands, strcspn(operands, " "));
	scoped(strings) choices = { 0 };

	if (!strchr(first, '|'))
		return;

	struct candidates *candidates = candidates_after(candidate_lists, typed, false);

	strings_split(&choices, first, "[|]");
	list_each (choice, &choices)
		pairs_set(&candidates->words, *choice, "");
	add_options(candidates, command);
}

static void add_command(struct candidate_lists *candidate_lists, const struct cli_command *command)
{
	owned(char) typed = text_copy("");
	scoped(strings) words = { 0 };

	strings_split(&words, command->name, " ");
	for (size_t i = 0; i < words.count; i++) {
		pairs_set(&candidates_after(candidate_lists, typed, false)->words, words.items[i],
			  i + 1 == words.count ? command->summary : "");
		text_move(&typed, text_format("%s%s ", typed, words.items[i]));
	}
	add_choices(candidate_lists, typed, command);
	add_options(candidates_after(candidate_lists, typed, true), command);
}

/* Lists them in the order in which a shell has to try them. */
static void list_candidates(struct candidate_lists *candidate_lists)
{
	struct candidates *first = candidates_after(candidate_lists, "", false);

	pairs_set(&first->options, "--help", "list the commands");
	pairs_set(&first->options, "--version", "print the version");
	for (size_t i = 0; cli_command_at(i); i++)
		if (cli_command_at(i)->summary)
			add_command(candidate_lists, cli_command_at(i));
}

static void print_bash_words(const char *variable, const struct pairs *words)
{
	printf(" %s='", variable);
	list_each (word, words)
		printf("%s ", word->key);
	putchar('\'');
}

static void print_zsh_words(const char *variable, const struct pairs *words)
{
	printf("\t%s=(", variable);
	list_each (word, words) {
		printf("\n\t\t'%s%s", word->key, *word->value ? ":" : "");
		for (const char *at = word->value; *at; at++)
			if (*at == '\'')
				fputs("'\\''", stdout);
			else
				putchar(*at);
		putchar('\'');
	}
	puts(")");
}

void completion_print_bash(void)
{
	scoped(candidate_lists) candidate_lists = { 0 };

	list_candidates(&candidate_lists);
	fputs(bash_top, stdout);
	list_each (candidates, &candidate_lists) {
		printf("\t'%s'%s)", candidates->typed, candidates->open ? "*" : "");
		print_bash_words("next", &candidates->words);
		print_bash_words("options", &candidates->options);
		puts(" ;;");
	}
	fputs(bash_bottom, stdout);
}

void completion_print_zsh(void)
{
	scoped(candidate_lists) candidate_lists = { 0 };

	list_candidates(&candidate_lists);
	fputs(zsh_top, stdout);
	list_each (candidates, &candidate_lists) {
		printf("'%s'%s)\n", candidates->typed, candidates->open ? "*" : "");
		print_zsh_words("next", &candidates->words);
		print_zsh_words("flags", &candidates->options);
		puts("\t;;");
	}
	fputs(zsh_bottom, stdout);
}
