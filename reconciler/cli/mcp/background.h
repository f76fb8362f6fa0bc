/* Commands that run on after the call that started them. The API calls them detached. */
#pragma once

#include "cli/mcp/tool.h"

/* Starts the command that the run's arguments describe, and adds its id and its first output. */
int background_start(struct tool_run *run, struct error *err);
