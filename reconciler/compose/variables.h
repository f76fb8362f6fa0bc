/*
 * Compose's $NAME, ${NAME} and ${NAME:-default}, with every variable taken to be unset.
 * One that has no default becomes a secret of the host where a spec can name one.
 */
#pragma once

#include "compose/import.h"

enum dialect {
	DIALECT_PLAIN, /* no secret can be named */
	DIALECT_ENV,   /* a value of `env` */
	DIALECT_SHELL, /* text for a shell, which finds the secrets in its environment */
};

/* The text, for the caller to free; or NULL and a note that `key` is left out. */
char *substitute(const struct migrant *service, const char *key, const struct yaml_node *node,
		 enum dialect dialect);
/* The same in plain for a key of a mapping. One that is absent gives NULL and no note. */
char *get_text(const struct migrant *service, const struct yaml_node *mapping, const char *key);

/* Whether the text is nothing but the variable of this name. */
bool is_just_variable(const char *text, const char *name);
/* Declares a secret of the host, and returns its name for the caller to free. NULL is noted. */
char *declare_secret(const struct migrant *service, const char *wanted, struct position at);
