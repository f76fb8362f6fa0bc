/* The `etc` key: the directories of the host's /etc that a stack sees. */
#pragma once

#include "spec/fields/field.h"

extern const struct type type_etc; /* struct strings: names, each one component of a path */
