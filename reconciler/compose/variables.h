/*
 * Expands Compose's $NAME, ${NAME} and ${NAME:-default}, as if every variable were unset. A
 * variable without a default becomes a `host` secret, in the places where a spec can refer to one.
 */
#pragma once

#include "compose/import.h"

/* Where the text goes, which decides how it can refer to a secret. */
enum dialect {
	DIALECT_PLAIN, /* no secret can be named */
	DIALECT_ENV,   /* a value of `env` */
	DIALECT_SHELL, /* text for a shell, which finds the secrets in its environment */
};

/*
 * Returns the expanded text, for the caller to free. On failure it returns NULL, and adds a note
 * that `key` is left out.
 */
char *substitute(const struct compose_service *service, const char *key,
		 const struct yaml_node *node, enum dialect dialect);
/* Expands a key of a mapping with DIALECT_PLAIN. An absent key gives NULL and no note. */
char *get_text(const struct compose_service *service, const struct yaml_node *mapping,
	       const char *key);

/* Whether the text is nothing but the variable of this name. */
bool is_just_variable(const char *text, const char *name);
/* Declares a `host` secret and returns its name, for the caller to free; or NULL with a note. */
char *declare_secret(const struct compose_service *service, const char *wanted, struct position at);
