/* Adds what the API says of stacks and operations to a tool's result, within its bounds. */
#pragma once

#include "cli/mcp/tool.h"

/*
 * Adds a status as JSON, without its first `offset` stacks. One that is too long loses details, and
 * then stacks, and its member "left_out" says so. The status is changed to what was added.
 */
void stack_text_add_status(struct tool_run *run, json_t *status, size_t offset);
/* The same for stacks that were to start. If one has not, the run fails, and its log is added. */
void stack_text_add_started(struct tool_run *run, const json_t *status);
/* The same for one stack of a status, without the rest of that. */
void stack_text_add_restarted(struct tool_run *run, const json_t *stack);

/* Runs the action of a route below the run's stack, and adds how it went. */
int stack_text_operate(struct tool_run *run, const char *method, const char *below,
		       struct error *err);
