/* Imports what a service runs: its `entrypoint`, `command` and `working_dir`. */
#pragma once

#include "compose/import.h"

void import_commands(struct compose_service *service);

/*
 * Returns a list's items from index `first` on, as an array in DIALECT_ARGUMENT. On failure it
 * returns NULL, and adds a note that `key` is left out.
 */
json_t *arguments_from(struct compose_service *service, const char *key,
		       const struct yaml_node *list, size_t first);
/* Both take NULL. The second turns arguments that name no secret into the text that they mean. */
bool arguments_name_secret(const json_t *arguments);
void arguments_unescape(json_t *arguments);
