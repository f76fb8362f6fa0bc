/* What a service runs. */
#pragma once

#include "compose/import.h"

/* A list's items from the `first` on, as an array; or NULL and a note that `key` is left out. */
json_t *arguments_from(const struct migrant *service, const char *key, const struct yaml_node *list,
		       size_t first);
