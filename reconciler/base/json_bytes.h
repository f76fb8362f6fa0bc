/*
 * Stores arbitrary bytes in a JSON object, although JSON strings hold only UTF-8. Valid text
 * without a NUL is stored under KEY as it is. Anything else is stored in base64, under KEY_base64.
 */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

void json_set_bytes(json_t *object, const char *key, const struct buffer *bytes);
/* Adds nothing if neither member is there. A malformed one is FAULT_USAGE. */
int json_get_bytes(const json_t *object, const char *key, struct buffer *into, struct error *err);
