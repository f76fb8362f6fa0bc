/* The keys of a service, and the rules that hold within one. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_service; /* struct service, apart from its name */

/* Takes from its JSON form what merely follows from its type, so that the type can change. */
void service_omit_defaults(const struct service *service, json_t *json);
