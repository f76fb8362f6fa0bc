#include "source/persona_command.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "git/files.h"
#include "spec/fields/name.h"

/* In the text of a shell command: what ends a word, and what of that begins a new command. */
#define SEPARATORS " \t\n'\"`<>|&;()"
#define OPERATORS "\n`|&;("

/* What the next word of a command is. */
enum word_kind { WORD_PROGRAM, WORD_SCRIPT, WORD_ARGUMENT };

struct search {
	struct repo *repo;
	const char *basis, *main_path, *prompt;
	struct persona_command *command;
	enum word_kind next;
};

/* A file is looked for from the top of the repository, and then beside the workflow. */
static int find_file(const struct search *search, const char *word, char **found, struct error *err)
{
	scoped(error) no_path = { 0 };
	owned(char) path = text_copy(word);
	bool there = false;

	if (refine_repository_path(&path, &no_path) < 0 || text_equal(path, "."))
		return 0;

	owned(char) beside = text_format(WORKFLOW_DIRECTORY "/%s", path);
	const char *places[] = { path, beside };

	for (size_t i = 0; i < ARRAY_SIZE(places) && !there; i++) {
		if (repo_has_file(search->repo, search->basis, places[i], &there, err) < 0)
			return -1;
		if (there)
			*found = text_format("%s/%s", search->main_path, places[i]);
	}
	/* Even where it was found in the second place, since a file in the first would hide it. */
	if (there)
		strings_add(&search->command->files, path);
	return 0;
}

static enum word_kind kind_after(const char *word, enum word_kind kind)
{
	static const char *const prefixes[] = { "!",	   "{",	    "do",   "elif", "else",
						"env",	   "exec",  "if",   "nice", "then",
						"timeout", "until", "while" };
	static const char *const interpreters[] = { ".",    "bash", "bun", "dash",   "deno",
						    "node", "perl", "php", "python", "python3",
						    "ruby", "run",  "sh",  "source" };

	if (kind == WORD_ARGUMENT || *word == '-' || isdigit((unsigned char)*word) ||
	    strchr(word, '=') || text_index(word, prefixes, ARRAY_SIZE(prefixes)) >= 0)
		return kind;
	if (text_index(path_name(word), interpreters, ARRAY_SIZE(interpreters)) >= 0)
		return WORD_SCRIPT;
	return WORD_ARGUMENT;
}

/* A program that is named without a slash is one from PATH, whatever the repository holds. */
static int add_word(struct search *search, const char *word, struct buffer *into, struct error *err)
{
	bool is_first = into->size == 0;
	bool is_run = search->next == WORD_SCRIPT ||
		      (search->next == WORD_PROGRAM && strchr(word, '/'));
	const char *plain = text_after(word, "./") ? word + strlen("./") : word;
	owned(char) found = NULL;

	if ((is_run || text_equal(plain, search->prompt)) &&
	    find_file(search, word, &found, err) < 0)
		return -1;
	if (!found && is_run && is_first && plain != word)
		return error_set(err, FAULT_INPUT, "the main branch has no file '%s'", word);
	buffer_add_text(into, found ? found : word);
	search->next = found ? WORD_ARGUMENT : kind_after(word, search->next);
	return 0;
}

static int add_script(struct search *search, const char *text, struct buffer *into,
		      struct error *err)
{
	for (search->next = WORD_PROGRAM; *text;) {
		owned(char) gap = text_slice(text, strspn(text, SEPARATORS));
		const char *start = text + strlen(gap);
		owned(char) word = text_slice(start, strcspn(start, SEPARATORS));

		if (strchr(gap, '>'))
			search->next = WORD_ARGUMENT;
		else if (strpbrk(gap, OPERATORS))
			search->next = WORD_PROGRAM;
		buffer_add_text(into, gap);
		if (add_word(search, word, into, err) < 0)
			return -1;
		text = start + strlen(word);
	}
	return 0;
}

int persona_command_read(struct repo *repo, const char *basis, const struct persona *persona,
			 const char *main_path, struct persona_command *command, struct error *err)
{
	struct search search = { repo, basis, main_path, persona->prompt, command };
	const struct strings *argv = &persona->command.argv;

	for (size_t i = 0; i < argv->count; i++) {
		bool is_script = i > 0 && search.next == WORD_SCRIPT &&
				 text_equal(argv->items[i - 1], "-c");
		scoped(buffer) word = { 0 };

		if ((is_script ? add_script : add_word)(&search, argv->items[i], &word, err) < 0)
			return -1;
		strings_add(&command->argv, buffer_text(&word));
	}
	if (persona->prompt && find_file(&search, persona->prompt, &command->prompt, err) < 0)
		return -1;
	if (persona->prompt && !command->prompt)
		return error_set(err, FAULT_INPUT, "the main branch has no file '%s'",
				 persona->prompt);
	return 0;
}

void persona_command_release(struct persona_command *command)
{
	strings_release(&command->argv);
	strings_release(&command->files);
	free(take(command->prompt));
}
