/* Writes a JSON value as YAML that people can read and edit. */
#pragma once

#include "base/json.h"

/* Keeps the order of the keys. The text is the caller's to free. */
char *yaml_from_json(const json_t *value);
