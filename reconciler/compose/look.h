/*
 * Finds out what a path in the checkout is. This is the only part of an import that reads the disk.
 */
#pragma once

#include "compose/query.h"

/* The `look` of a query, for a real work tree. */
enum compose_path compose_look(const char *top, const char *path);
