/* The grants that a stack has now, as people read them. */
#pragma once

#include "status/sources.h"

/* [{kind, value}], with no secret's value. It is empty for NULL, or a stack that does not run. */
json_t *grant_list(const struct status_sources *sources, const struct record *record);
