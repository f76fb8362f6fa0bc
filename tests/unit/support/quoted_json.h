/* JSON with single quotes, which read better inside a C string. */
#pragma once

#include "base/json.h"

/* Text that is not JSON fails the test. */
json_t *quoted_json(const char *text);
