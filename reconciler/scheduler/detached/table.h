/*
 * The detached commands of all stacks. They run without the reconciler, which finds them again by
 * their directories. In each pass it records the ends of those that have ended, kills those that
 * have lost a right, and forgets those that ended long ago.
 */
#pragma once

#include "scheduler/detached/command.h"
#include "scheduler/detached/parts.h"

struct command_table;

struct detached_commands {
	struct detached_command **items;
	size_t count;
};

struct command_table *command_table_new(const struct command_parts *parts);
/* The commands go on running. */
void command_table_free(struct command_table *table);
void command_table_pass(struct command_table *table);

/*
 * Adds a command in COMMAND_STARTING, unless the stack has too many. It takes `start`, and adds
 * what follows from the record. The caller then commits the start, and calls one of the next two.
 */
int command_table_add(struct command_table *table, const struct record *record, json_t *start,
		      struct detached_command **out, struct error *err);
/* Its start was refused before it was committed. */
void command_table_cancel(struct command_table *table, struct detached_command *command);
/* The worker that was to start it has ended; with `failure`, unless that is NULL. */
void command_table_started(struct command_table *table, struct detached_command *command,
			   const struct error *failure);

/* Adds the record's commands, oldest first. They last until the next pass. */
void command_table_list(const struct command_table *table, const struct record *record,
			struct detached_commands *list);
/* Frees only the list. */
void detached_commands_release(struct detached_commands *list);
/* One of those, or FAULT_MISSING. */
int command_table_find(const struct command_table *table, const struct record *record,
		       const char *id, struct detached_command **out, struct error *err);
