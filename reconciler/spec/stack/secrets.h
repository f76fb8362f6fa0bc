/* The `secrets` key. A spec holds their names and kinds, and a value only if it is encrypted. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_secrets;	     /* struct secrets */
extern const struct type type_secret_choice; /* struct secret_choice */
extern const struct type type_secret_names;  /* struct strings, sorted */

const char *secret_kind_name(enum secret_kind kind);
/* Changes when the declaration gives the secret another value. The caller frees it. */
char *secret_version(const struct secret *secret);
/* The name is that of a variable, and of a file. */
int secret_check_name(const char *name, struct error *err);

/* Checks the variables and mounts of a stack, read from `root`, against its secrets. */
void secrets_check_env(struct report *report, const struct yaml_node *root,
		       const struct stack *stack);
/* Takes a secret from a draft, and with it the variables and mounts that use it. */
void secrets_drop(struct stack *draft, const char *name);
/* Removes the variables that use a secret or a service's URL which the draft has lost. */
void secrets_drop_unresolved_env(struct stack *draft);
