/* The tools that catalog.c lists, with a file for each topic. */
#pragma once

#include "cli/mcp/tool.h"

/* stack_tools.c */
extern const struct tool tool_up, tool_status, tool_logs, tool_service, tool_verify, tool_renew,
	tool_down;

/* checkpoint_tools.c */
extern const struct tool tool_checkpoint, tool_restore, tool_fork, tool_reset;

/* command_tools.c */
extern const struct tool tool_exec;

/* file_tools.c */
extern const struct tool tool_write_file, tool_edit_file, tool_list_files, tool_search_files;

/* read_tool.c */
extern const struct tool tool_read_file;

/* diff_tool.c */
extern const struct tool tool_diff;
