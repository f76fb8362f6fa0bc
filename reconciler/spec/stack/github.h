/* The `github` key: what a stack's token may do in the repository. */
#pragma once

#include "spec/fields/field.h"

extern const struct type type_github; /* struct pairs, permission -> "read" or "write" */
