/*
 * What the search for renames needs to know of a host's records. It is much smaller than they are,
 * which matters because it is sent to another process with each commit.
 */
#pragma once

#include "base/json.h"

struct recorded_stack {
	char *name;
	char *revision;	    /* the commit of its release */
	char *renamed_from; /* as that release says, or NULL */
	bool was_lasting;
	bool live;	/* see record_is_live() */
	bool removed;	/* only its data is left, and its name is free */
	bool waiting;	/* for room, with nothing on the machine yet */
	bool updatable; /* it is live, has no parent and is not being destroyed */
};

struct recorded_stacks {
	struct recorded_stack *items;
	size_t count;
	struct map by_name; /* the items that are not removed */
};

/* Summarizes the records (record_key() -> struct record) of the main branch's stacks. */
json_t *recorded_stacks_summarize(const struct map *records);
/* Reads that summary. */
void recorded_stacks_from_json(const json_t *json, struct recorded_stacks *stacks);
void recorded_stacks_release(struct recorded_stacks *stacks);

/* The stack that holds the name, which a removed one does not; or NULL. */
const struct recorded_stack *recorded_stacks_find(const struct recorded_stacks *stacks,
						  const char *name);
