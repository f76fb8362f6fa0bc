/* Computes SHA-256 digests. Each is returned as 64 hexadecimal digits, for the caller to free. */
#pragma once

#include <stddef.h>

#include "base/strings.h"

char *digest_bytes(const void *bytes, size_t size);
char *digest_text(const char *text);
/* Of a command's arguments, as a JSON array. The audit trail has this in their place. */
char *digest_arguments(const struct strings *argv);
