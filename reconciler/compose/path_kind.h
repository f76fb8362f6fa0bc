/* The only part of an import that reads the disk. */
#pragma once

#include "compose/query.h"

/* The `path_kind` of a query, for a real work tree. */
enum compose_path compose_path_kind(const char *top, const char *path);
/* Its `read_file`. */
int compose_read_file(const char *path, struct buffer *contents, struct error *err);
