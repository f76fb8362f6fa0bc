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

const struct persona *workflow_persona(const struct workflow *workflow, const char *name);
