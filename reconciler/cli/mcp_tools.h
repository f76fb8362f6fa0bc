/* The tools of `paddock mcp`. Each is one or two calls of the API. */
#pragma once

#include "cli/cli.h"

/* The result of tools/list. */
json_t *mcp_tools_list(void);
bool mcp_tool_exists(const char *name);
/* Blocks, and gives the result of tools/call. Any failure is in that, for the model to read. */
json_t *mcp_tool_call(const struct invocation *cli, const char *name, const json_t *arguments);
/* A result of tools/call that holds this text. */
json_t *mcp_tool_result(const char *text, bool failed);
