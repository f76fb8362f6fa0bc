/* Puts the names of the secrets that come with a request into its document. */
#pragma once

#include "spec/yaml/yaml_node.h"

/*
 * Replaces the document by one that declares each of `names` with the kind "request". As with any
 * option of a request, that overrules the spec. `names` is a JSON array, or NULL.
 */
int request_declare_secrets(struct yaml_node **document, const json_t *names, struct error *err);
