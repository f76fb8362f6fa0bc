/* The keys of a service, and the rules that hold within one. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_service; /* struct service, apart from its name */

/*
 * Removes the defaults of the service's type from its JSON form, so that a child can change the
 * type.
 */
void service_omit_defaults(const struct service *service, json_t *json);
