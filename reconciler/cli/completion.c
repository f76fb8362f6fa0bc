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

/* What may be typed after some words, each with its explanation. */
struct offer {
	char *said; /* each word followed by a space */
	bool open;  /* anything may follow those words */
	struct pairs words, options;
};

struct offers {
	struct offer *items;
	size_t count;
};

static void offers_release(struct offers *offers)
{
	list_each (offer, offers) {
		free(offer->said);
		pairs_release(&offer->words);
		pairs_release(&offer->options);
	}
	free(offers->items);
}

static struct offer *offer_after(struct offers *offers, const char *said, bool open)
{
	list_each (offer, offers)
		if (text_equal(offer->said, said) && offer->open == open)
			return offer;

	struct offer *added = list_add(offers);

	*added = (struct offer){ .said = text_copy(said), .open = open };
	return added;
}

static void offer_options(struct offer *offer, const struct cli_command *command)
{
	scoped(option_list) options = { 0 };

	cli_list_options(command, &options);
	list_each (option, &options) {
		owned(char) word = text_format("--%s", option->name);

		pairs_set(&offer->options, word, option->help);
	}
}

/* A first operand such as "start|stop" is a choice of words. */
static void offer_choices(struct offers *offers, const char *said,
			  const struct cli_command *command)
{
	const char *operands = command->operands ? command->operands : "";
	owned(char) first = text_slice(operands, strcspn(operands, " "));
	scoped(strings) choices = { 0 };

	if (!strchr(first, '|'))
		return;

	struct offer *offer = offer_after(offers, said, false);

	strings_split(&choices, first, "[|]");
	list_each (choice, &choices)
		pairs_set(&offer->words, *choice, "");
	offer_options(offer, command);
}

static void offer_command(struct offers *offers, const struct cli_command *command)
{
	owned(char) said = text_copy("");
	scoped(strings) words = { 0 };

	strings_split(&words, command->name, " ");
	for (size_t i = 0; i < words.count; i++) {
		pairs_set(&offer_after(offers, said, false)->words, words.items[i],
			  i + 1 == words.count ? command->summary : "");
		text_move(&said, text_format("%s%s ", said, words.items[i]));
	}
	offer_choices(offers, said, command);
	offer_options(offer_after(offers, said, true), command);
}

/* In the order in which a shell has to try them. */
static void list_offers(struct offers *offers)
{
	struct offer *first = offer_after(offers, "", false);

	pairs_set(&first->options, "--help", "list the commands");
	pairs_set(&first->options, "--version", "print the version");
	for (size_t i = 0; cli_command_at(i); i++)
		if (cli_command_at(i)->summary)
			offer_command(offers, cli_command_at(i));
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
	scoped(offers) offers = { 0 };

	list_offers(&offers);
	fputs(bash_top, stdout);
	list_each (offer, &offers) {
		printf("\t'%s'%s)", offer->said, offer->open ? "*" : "");
		print_bash_words("next", &offer->words);
		print_bash_words("options", &offer->options);
		puts(" ;;");
	}
	fputs(bash_bottom, stdout);
}

void completion_print_zsh(void)
{
	scoped(offers) offers = { 0 };

	list_offers(&offers);
	fputs(zsh_top, stdout);
	list_each (offer, &offers) {
		printf("'%s'%s)\n", offer->said, offer->open ? "*" : "");
		print_zsh_words("next", &offer->words);
		print_zsh_words("flags", &offer->options);
		puts("\t;;");
	}
	fputs(zsh_bottom, stdout);
}
