/*
 * Whether a detached command has something that it may no longer have. Most grants need no check
 * here: a restriction takes them from the whole stack, or stops the stack with its commands.
 */
#pragma once

#include "scheduler/detached/command.h"
#include "scheduler/detached/parts.h"

/* The live record of the incarnation that it was started in, or NULL. */
const struct record *withdrawal_find_record(const struct command_parts *parts,
					    const struct detached_command *command);
/* Why it has to be killed now, for the caller to free; or NULL. */
char *withdrawal_cause(const struct command_parts *parts, const struct detached_command *command);
/* When the key that started it expires, or 0. */
int64_t withdrawal_due(const struct command_parts *parts, const struct detached_command *command);
