/* The list of the tools that the server offers. */
#pragma once

#include "cli/mcp/tool.h"

/* The result of tools/list. */
json_t *catalog_describe(void);
/* NULL if there is none of that name. */
const struct tool *catalog_find(const char *name);
