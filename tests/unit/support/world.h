/* A host in memory, for the planner: what Git declares, the records, and what runs. */
#pragma once

#include "plan/plan.h"
#include "plan/transition.h"

struct world {
	struct desired *desired;
	struct map records;
	struct observed observed;
	struct strings hurried, retried;
	int64_t now;
	unsigned commits, incarnations;
};

void world_init(struct world *world);
void world_release(struct world *world);

/* Replaces what Git declares by a new commit with no stacks. */
void world_commit(struct world *world);
/* Adds a stack, written as YAML, to that commit. */
void world_declare(struct world *world, const char *yaml);

struct situation world_situation(const struct world *world);
/* Passes an action to record_next(), as the reconciler does. */
void world_record(struct world *world, struct action *action, struct outcome outcome);
/* Makes all of a stack's services run, as after a converge, or none of them. */
void world_observe(struct world *world, const char *stack, bool running);
