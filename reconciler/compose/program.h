/* Imports what a service runs: its `image`, `entrypoint`, `command` and `user`. */
#pragma once

#include "compose/import.h"

void import_image(struct compose_service *service, const char *stack);
void import_commands(struct compose_service *service);
void import_user(struct compose_service *service);

/*
 * Returns a list's items from index `first` on, as an array. On failure it returns NULL, and adds a
 * note that `key` is left out.
 */
json_t *arguments_from(const struct compose_service *service, const char *key,
		       const struct yaml_node *list, size_t first);
