/* A service's `dockerfile`. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_dockerfile; /* struct dockerfile */
