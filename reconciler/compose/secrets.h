/* The secrets that an import declares, and the commands with which the user sets them. */
#pragma once

#include "compose/import.h"

struct secret_wish {
	const char *name;  /* in the Compose project */
	const char *value; /* or NULL; it only tells apart two secrets of the same name */
	bool optional;
	unsigned line;	  /* of an environment file that has its value, or 0 */
	const char *file; /* that holds nothing but its value, or NULL */
};

/* Returns the secret's name in the stack, which the import keeps; or NULL if there are too many. */
const char *declare_secret(struct compose_service *service, const struct secret_wish *wish);

/* Gives the stack its `secrets`, and keeps from each service those that it does not use. */
void finish_secrets(const struct import *import, json_t *stack);
void list_secret_commands(const struct import *import, const char *stack, struct strings *required,
			  struct strings *optional);
