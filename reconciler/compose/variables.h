/*
 * Expands Compose's $NAME, ${NAME} and ${NAME:-default}, with the values of the project's `.env`. A
 * credential becomes a secret in the places where a spec can refer to one, and is never expanded.
 */
#pragma once

#include "compose/import.h"

/* Where the text goes, which decides what becomes of a secret and of a variable that is not set. */
enum dialect {
	DIALECT_PLAIN, /* both make it fail */
	DIALECT_EMPTY, /* a secret makes it fail, and what is not set is empty */
	DIALECT_PATH,  /* a secret makes it fail, and what is not set is a directory of its name */
	DIALECT_ARGUMENT, /* both are secrets, written as in `env` */
	DIALECT_ENV,	  /* the same, but a secret that Compose would let be empty is optional */
};

/*
 * Returns the expanded text, for the caller to free. On failure it returns NULL, and adds a note
 * that `key` is left out.
 */
char *substitute(struct compose_service *service, const char *key, const struct yaml_node *node,
		 enum dialect dialect);
/* The same for an assignment of `scope`, with DIALECT_ENV. It sees the assignments before it. */
char *substitute_assignment(struct compose_service *service, const struct dotenv *scope,
			    const struct assignment *assignment);
/* Expands text that is no service's, with DIALECT_EMPTY. On failure it gives "", and no note. */
char *substitute_in_project(struct project *project, const char *text);
/* Expands a key of a mapping. An absent key gives NULL and no note. */
char *get_expanded(struct compose_service *service, const struct yaml_node *mapping,
		   const char *key, enum dialect dialect);
/* The same with DIALECT_PLAIN. */
char *get_text(struct compose_service *service, const struct yaml_node *mapping, const char *key);
/* Whether a key is true, once expanded. An absent key gives the fallback. */
bool get_flag(struct compose_service *service, const struct yaml_node *mapping, const char *key,
	      bool fallback);

/* Adds to the findings each variable that stands where a password does in the unexpanded text. */
void find_credentials(struct import *import, const char *text);
