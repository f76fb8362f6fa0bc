/* Declares a secret for an entry of the Compose file's own `secrets` or `configs`. */
#pragma once

#include "compose/import.h"

/* Returns its name in the stack, which the import keeps; or NULL with a note. */
const char *declare_file_secret(struct compose_service *service, const char *name,
				const struct yaml_node *definition, struct position at);
