/* Adds a stack's log lines to a tool's result. */
#pragma once

#include "cli/mcp/tool.h"

/*
 * The query is that of the route, has "last", and is changed. Of the lines that it gives, the
 * newest that fit into `max` bytes are added, after a note on any others. No line gets
 * more than a quarter of that.
 */
int log_text_add(struct tool_run *run, const char *stack, json_t *query, size_t max,
		 struct error *err);
