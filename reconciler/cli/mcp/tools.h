/* The tools that catalog.c lists, with a file for each topic. */
#pragma once

#include "cli/mcp/tool.h"

/* stack_tools.c */
extern const struct tool tool_up, tool_status, tool_logs, tool_service, tool_verify, tool_renew,
	tool_down;

/* checkpoint_tools.c */
extern const struct tool tool_checkpoint, tool_restore, tool_fork, tool_reset;

/* background.c */
extern const struct tool tool_commands, tool_kill;

/* file_tools.c */
extern const struct tool tool_write_file, tool_edit_file, tool_list_files, tool_search_files;

/* Each of these has a file of its own, such as exec_tool.c. */
extern const struct tool tool_exec, tool_read_file, tool_diff, tool_propose, tool_transcript;
