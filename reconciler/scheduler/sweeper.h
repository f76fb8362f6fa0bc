/*
 * Looks for what a crash has left on the machine: at the start, at intervals, and when asked.
 * It only finds. The plan decides what to remove, as it does for expiry.
 */
#pragma once

#include "node/node.h"

/* `busy` has a key for each stack with an operation under way. All must outlive the sweeper. */
struct sweeper *sweeper_new(struct loop *loop, const char *data_dir, const struct node *node,
			    const struct map *records, const struct map *busy);
void sweeper_free(struct sweeper *sweeper);

/* Adds the stacks that have traces on the machine, and neither a live record nor an operation. */
int sweeper_find_leftovers(const struct sweeper *sweeper, struct strings *names, struct error *err);
/* Looks now, keeps what it finds for the next two functions, and wakes the loop. */
int sweeper_look(struct sweeper *sweeper, struct error *err);
const struct strings *sweeper_leftovers(const struct sweeper *sweeper);
/* The directories of data that no record accounts for. */
const struct strings *sweeper_unrecorded_data(const struct sweeper *sweeper);
/* An operation has begun on the stack, so what was found of it is out of date. */
void sweeper_forget(struct sweeper *sweeper, const char *stack);
