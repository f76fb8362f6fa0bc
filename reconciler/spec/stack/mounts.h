/* A service's `mounts`. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_mounts; /* struct mounts */
