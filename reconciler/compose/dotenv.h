/* Environment files in Compose's format: `.env`, and those that `env_file` names. */
#pragma once

#include "base/buffer.h"
#include "spec/yaml/problem.h"

struct dotenv {
	struct assignment {
		char *name;
		char *value; /* without its quotes; as in a Compose file, "$$" stands for "$" */
		unsigned line;
	} * items; /* in the order of the file */
	size_t count;
};

/*
 * A line that cannot be read gets a note, which never quotes it. A name alone passes on the
 * variable of `outer`, if there is one.
 */
void dotenv_parse(const struct buffer *contents, unsigned lines_before, const struct dotenv *outer,
		  struct dotenv *into, struct problems *notes);
void dotenv_extend(struct dotenv *dotenv, const struct dotenv *more);
/* Adds a variable that no file sets, before all that could refer to it. */
void dotenv_preset(struct dotenv *dotenv, const char *name, const char *value);
/* The last assignment to the name among the first `count`, or NULL. */
const struct assignment *dotenv_find(const struct dotenv *dotenv, size_t count, const char *name);
void dotenv_release(struct dotenv *dotenv);
