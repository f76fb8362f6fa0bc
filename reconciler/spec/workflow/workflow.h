/* A workflow as workflows/NAME.yaml describes it: checked, and with every default filled in. */
#pragma once

#include "spec/stack/stack.h"
#include "spec/yaml/yaml_node.h"

#define WORKFLOW_DIRECTORY "workflows"

enum merge_strategy { MERGE_MANUAL, MERGE_AUTO };

struct persona {
	char *name;
	struct command command;
	char *prompt; /* a file of the repository, or NULL */
	int64_t timeout_s;
};

struct personas {
	struct persona *items; /* in the order of their turns */
	size_t count;
};

struct workflow {
	unsigned version;	  /* of the format */
	struct yaml_node *stack;  /* as written: what each run requests */
	unsigned autonomy_budget; /* commits in one turn */
	/* Commits, restarts, checkpoints and forks in one turn, in all; 0 is no bound. */
	unsigned autonomy_actions;
	enum merge_strategy merge_strategy;
	struct strings signoff;
	unsigned max_turns;
	struct personas personas;
};

/* Reads a file's contents. Returns NULL after reporting what is wrong. */
struct workflow *workflow_parse(const char *bytes, size_t size, struct report *report);
void workflow_free(struct workflow *workflow);
DEFINE_OWNED(workflow)

json_t *workflow_to_json(const struct workflow *workflow);
int workflow_from_json(const json_t *json, struct workflow **out, struct error *err);
json_t *workflow_schema(void);

/* How many attempts run side by side: `stack.slices`, or 1. */
unsigned workflow_attempts(const struct workflow *workflow);
/* The spec that one attempt requests, for the caller to free. */
char *workflow_stack_spec(const struct workflow *workflow);
/* The parent of that stack, or NULL. */
const char *workflow_parent(const struct workflow *workflow);
const struct persona *workflow_persona(const struct workflow *workflow, const char *name);
