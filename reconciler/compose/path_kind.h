/*
 * Finds out what a path in the checkout is. This is the only part of an import that reads the disk.
 */
#pragma once

#include "compose/query.h"

/* The `path_kind` of a query, for a real work tree. */
enum compose_path compose_path_kind(const char *top, const char *path);
