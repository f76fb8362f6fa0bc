/* The keys that say where a service is reached: `publish`, `ports` and `aliases`. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_publish;	   /* struct publish */
extern const struct type type_extra_ports; /* struct extra_ports */
extern const struct type type_aliases;	   /* struct strings, sorted */
