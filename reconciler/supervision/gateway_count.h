/*
 * The file that counts a stack's requests through one gateway. It holds the version and the count,
 * as "1 000000000000042" and a newline.
 *
 * Root makes it, and paddock-gateway writes over it in place. So the helper needs no right to make
 * files, and the size never changes.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Any user can write the file, so a directory above it must keep them out. */
int gateway_count_create(const char *path, uint64_t count, struct error *err);
int gateway_count_read(const char *path, uint64_t *count, struct error *err);
/*
 * Counts one request, durably if there is a `limit`. Fails with FAULT_DENIED, and counts nothing,
 * if that has been reached. 0 is no limit.
 */
int gateway_count_raise(const char *path, uint64_t limit, struct error *err);
