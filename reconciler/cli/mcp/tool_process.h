/*
 * Runs one call of a tool in a process of its own. So a long call holds up no other, and cancelling
 * it is killing it, which the reconciler sees as a caller that has hung up.
 *
 * The process is a fork that executes no program, since over HTTP there is none within its reach.
 */
#pragma once

#include <systemd/sd-event.h>

#include "cli/mcp/tool.h"

struct tool_order {
	const struct invocation *cli;
	const char *token; /* for the API, in place of the command line's key; or NULL */
	const struct tool *tool;
	const json_t *arguments; /* checked */
	/* Takes the result of tools/call. Called once, from the loop; it frees the process. */
	void (*finished)(void *context, json_t *result);
	void *context;
};

struct tool_process;

int tool_process_start(sd_event *loop, const struct tool_order *order, struct tool_process **out,
		       struct error *err);
/* Kills it, if it still runs. Takes NULL. */
void tool_process_free(struct tool_process *process);
