/* The key `domains`: host names of a service's own, under which the front serves it. */
#pragma once

#include "spec/fields/field.h"

extern const struct type type_domains; /* struct strings */
