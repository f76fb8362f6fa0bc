#include "workflow/role.h"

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
enum place { PLACE_PROGRAM, PLACE_SCRIPT, PLACE_ARGUMENT };

struct search {
	struct repo *repo;
	const char *basis, *copy, *prompt;
	struct role *role;
	enum place place;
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
			*found = text_format("%s/%s", search->copy, places[i]);
	}
	/* Even where it was found in the second place, since a file in the first would hide it. */
	if (there)
		strings_add(&search->role->files, path);
	return 0;
}

static enum place place_after(const char *word, enum place place)
{
	static const char *const preludes[] = { "!",	   "{",	    "do",   "elif", "else",
						"env",	   "exec",  "if",   "nice", "then",
						"timeout", "until", "while" };
	static const char *const interpreters[] = { ".",    "bash", "bun", "dash",   "deno",
						    "node", "perl", "php", "python", "python3",
						    "ruby", "run",  "sh",  "source" };

	if (place == PLACE_ARGUMENT || *word == '-' || isdigit((unsigned char)*word) ||
	    strchr(word, '=') || text_index(word, preludes, ARRAY_SIZE(preludes)) >= 0)
		return place;
	if (text_index(path_name(word), interpreters, ARRAY_SIZE(interpreters)) >= 0)
		return PLACE_SCRIPT;
	return PLACE_ARGUMENT;
}

/* A program that is named without a slash is one from PATH, whatever the repository holds. */
static int add_word(struct search *search, const char *word, struct buffer *into, struct error *err)
{
	bool is_first = into->size == 0;
	bool is_run = search->place == PLACE_SCRIPT ||
		      (search->place == PLACE_PROGRAM && strchr(word, '/'));
	const char *plain = text_after(word, "./") ? word + strlen("./") : word;
	owned(char) found = NULL;

	if ((is_run || text_equal(plain, search->prompt)) &&
	    find_file(search, word, &found, err) < 0)
		return -1;
	if (!found && is_run && is_first && plain != word)
		return error_set(err, FAULT_INPUT, "the main branch has no file '%s'", word);
	buffer_add_text(into, found ? found : word);
	search->place = found ? PLACE_ARGUMENT : place_after(word, search->place);
	return 0;
}

static int add_script(struct search *search, const char *text, struct buffer *into,
		      struct error *err)
{
	for (search->place = PLACE_PROGRAM; *text;) {
		owned(char) gap = text_slice(text, strspn(text, SEPARATORS));
		const char *start = text + strlen(gap);
		owned(char) word = text_slice(start, strcspn(start, SEPARATORS));

		if (strchr(gap, '>'))
			search->place = PLACE_ARGUMENT;
		else if (strpbrk(gap, OPERATORS))
			search->place = PLACE_PROGRAM;
		buffer_add_text(into, gap);
		if (add_word(search, word, into, err) < 0)
			return -1;
		text = start + strlen(word);
	}
	return 0;
}

int role_read(struct repo *repo, const char *basis, const struct persona *persona, const char *copy,
	      struct role *role, struct error *err)
{
	struct search search = { repo, basis, copy, persona->prompt, role };
	const struct strings *argv = &persona->command.argv;

	for (size_t i = 0; i < argv->count; i++) {
		bool is_script = i > 0 && search.place == PLACE_SCRIPT &&
				 text_equal(argv->items[i - 1], "-c");
		scoped(buffer) word = { 0 };

		if ((is_script ? add_script : add_word)(&search, argv->items[i], &word, err) < 0)
			return -1;
		strings_add(&role->argv, buffer_text(&word));
	}
	if (persona->prompt && find_file(&search, persona->prompt, &role->prompt, err) < 0)
		return -1;
	if (persona->prompt && !role->prompt)
		return error_set(err, FAULT_INPUT, "the main branch has no file '%s'",
				 persona->prompt);
	return 0;
}

void role_release(struct role *role)
{
	strings_release(&role->argv);
	strings_release(&role->files);
	free(take(role->prompt));
}
