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

/* A line that cannot be read gets a note, which never quotes it. */
void dotenv_parse(const struct buffer *contents, unsigned lines_before, struct dotenv *into,
		  struct problems *notes);
void dotenv_extend(struct dotenv *dotenv, const struct dotenv *more);
/* The last assignment to the name among the first `count`, or NULL. */
const struct assignment *dotenv_find(const struct dotenv *dotenv, size_t count, const char *name);
void dotenv_release(struct dotenv *dotenv);
