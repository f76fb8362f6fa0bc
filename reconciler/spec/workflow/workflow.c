#include "spec/workflow/workflow.h"

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/fields/name.h"
#include "spec/stack/document.h"
#include "spec/yaml/limits.h"
#include "spec/yaml/parser.h"

enum {
	DEFAULT_TURNS = 20,
	DEFAULT_TIMEOUT_S = 30 * 60,
	TURNS_MAX = 200,
	BUDGET_MAX = 1000,
	PERSONAS_MAX = 32,
	DAY_S = 24 * 3600,
};

static int refine_name(char **name, struct error *err)
{
	return name_check(*name, err);
}

static void require(const struct field_context *context, const struct yaml_node *node,
		    const char *key)
{
	if (!context->partial && !yaml_node_get(node, key))
		report_at(context->report, context->at, "%s needs '%s'", context->name, key);
}

static void finish_persona(const struct field_context *context, const struct yaml_node *node,
			   void *object)
{
	struct persona *persona = object;

	require(context, node, "name");
	require(context, node, "command");
	if (!persona->timeout_s)
		persona->timeout_s = DEFAULT_TIMEOUT_S;
}

static const struct type type_name = { &form_text, .refine = refine_name, .pattern = NAME_PATTERN };
static const struct type type_prompt = { &form_text, .refine = refine_repository_path };
static const struct type type_timeout = { &form_duration, .min = 1, .max = DAY_S };

static const struct field persona_fields[] = {
	{ "name", &type_name, offsetof(struct persona, name), 0, "What 'signoff' calls it." },
	{ "command", &type_command, offsetof(struct persona, command), 0,
	  "Runs in a checkout of the run's branch. The scripts that it runs come from the main branch." },
	{ "prompt", &type_prompt, offsetof(struct persona, prompt), 0,
	  "A file of the main branch, whose path the command finds in PADDOCK_PROMPT." },
	{ "timeout", &type_timeout, offsetof(struct persona, timeout_s), 0,
	  "How long one turn may take. The default is 30m." },
	{ 0 },
};

static const struct type type_persona = { &form_object, .fields = persona_fields,
					  .finish = finish_persona };

static const struct persona *find(const struct personas *personas, const char *name)
{
	list_each (persona, personas)
		if (text_equal(persona->name, name))
			return persona;
	return NULL;
}

static void read_personas(const struct type *type UNUSED, const struct field_context *context,
			  const struct yaml_node *node, void *slot)
{
	struct personas *personas = slot;

	if (node->kind != YAML_NODE_LIST) {
		field_expected(context, node, "a list");
		return;
	}
	if (node->list.count == 0 || node->list.count > PERSONAS_MAX) {
		report_at(context->report, context->at, "%s has %zu items; it takes 1 to %d",
			  context->name, node->list.count, PERSONAS_MAX);
		return;
	}
	list_each (item, &node->list) {
		owned(char) name = text_format("persona %zu", personas->count + 1);
		struct persona *persona = list_add(personas);

		type_read(&type_persona,
			  &(struct field_context){ context->report, name, (*item)->at }, *item,
			  persona);
		if (persona->name && find(personas, persona->name) != persona)
			report_at(context->report, (*item)->at, "two personas are called '%s'",
				  persona->name);
	}
}

static json_t *personas_to_json(const struct type *type UNUSED, const void *slot)
{
	json_t *array = json_array();

	list_each (persona, (const struct personas *)slot)
		json_array_append_new(array, type_to_json(&type_persona, persona));
	return array;
}

static json_t *personas_schema(const struct type *type UNUSED)
{
	json_t *item = form_object.schema(&type_persona);

	json_object_set_new(item, "required", json_pack("[ss]", "name", "command"));
	return json_pack("{ss si si so}", "type", "array", "minItems", 1, "maxItems", PERSONAS_MAX,
			 "items", item);
}

static void release_personas(const struct type *type UNUSED, void *slot)
{
	struct personas *personas = slot;

	list_each (persona, personas)
		type_release(&type_persona, persona);
	free(personas->items);
}

/* For a child this checks only the heading. The rest needs the parent, which only a run knows. */
static void read_stack(const struct type *type UNUSED, const struct field_context *context,
		       const struct yaml_node *node, void *slot)
{
	if (node->kind != YAML_NODE_MAPPING) {
		field_expected(context, node, "a mapping");
		return;
	}
	if (yaml_node_get(node, "name"))
		report_at(context->report, yaml_node_key_position(node, "name"),
			  "%s takes no 'name': a run's stack is named after it", context->name);
	stack_free(document_declare(node, "run", context->report));
	*(struct yaml_node **)slot = yaml_node_ref(node);
}

static json_t *stack_schema_here(const struct type *type UNUSED)
{
	return json_pack("{ss}", "type", "object");
}

static void check_signoff(const struct field_context *context, const struct yaml_node *node,
			  const struct workflow *workflow, const struct strings *names)
{
	struct position at = yaml_node_key_position(node, "signoff");

	if (workflow->signoff.count == 0)
		report_at(context->report, at, "'signoff' must name at least one persona");
	list_each (name, &workflow->signoff) {
		if (strings_contain(names, *name))
			continue;
		report_at(context->report, at, "'signoff' names '%s', which is no persona", *name);
		report_suggest(context->report, *name, names);
	}
}

static void finish_workflow(const struct field_context *context, const struct yaml_node *node,
			    void *object)
{
	struct workflow *workflow = object;
	scoped(strings) names = { 0 };

	require(context, node, "stack");
	require(context, node, "personas");
	list_each (persona, &workflow->personas)
		if (persona->name)
			strings_add(&names, persona->name);
	if (!yaml_node_get(node, "signoff"))
		strings_extend(&workflow->signoff, &names);
	else if (context->report->count == 0)
		check_signoff(context, node, workflow, &names);
	workflow->version = 1;
	workflow->autonomy_budget = MAX(workflow->autonomy_budget, 1U);
	if (!workflow->max_turns)
		workflow->max_turns = DEFAULT_TURNS;
}

static const struct form form_personas = { read_personas, personas_to_json, personas_schema,
					   release_personas };
static const struct form form_request = { read_stack, yaml_node_slot_to_json, stack_schema_here,
					  yaml_node_slot_release };

static const char *const strategies[] = {
	[MERGE_MANUAL] = "manual", [MERGE_AUTO] = "auto-merge", NULL
};

static const struct type type_version = { &form_number, .min = 1, .max = 1 };
static const struct type type_request = { &form_request };
static const struct type type_budget = { &form_number, .min = 1, .max = BUDGET_MAX };
static const struct type type_strategy = { &form_choice, .names = strategies };
static const struct type type_names = { &form_set, .refine = refine_name, .pattern = NAME_PATTERN };
static const struct type type_turns = { &form_number, .min = 1, .max = TURNS_MAX };
static const struct type type_personas = { &form_personas };

#define AT(member) offsetof(struct workflow, member)

static const struct field fields[] = {
	{ "version", &type_version, AT(version), 0, "The version of this format." },
	{ "stack", &type_request, AT(stack), 0,
	  "The stack of each run, as for 'paddock up': a spec, usually with 'parent' and 'ttl'. Its 'slices' are attempts that run side by side." },
	{ "autonomy_budget", &type_budget, AT(autonomy_budget), 0,
	  "How many commits a persona may make in one turn. The default is 1." },
	{ "autonomy_actions", &type_budget, AT(autonomy_actions), 0,
	  "How many commits, restarts, checkpoints and forks one turn may make in all." },
	{ "merge_strategy", &type_strategy, AT(merge_strategy), 0,
	  "Who merges what has been signed off. The default is manual." },
	{ "signoff", &type_names, AT(signoff), 0,
	  "The personas that must approve the head. The default is all of them." },
	{ "max_turns", &type_turns, AT(max_turns), 0,
	  "After so many turns the run stops. The default is 20." },
	{ "personas", &type_personas, AT(personas), 0,
	  "They take turns in this order, round after round." },
	{ 0 },
};

static const struct type type_workflow = { &form_object, .fields = fields,
					   .finish = finish_workflow };

static struct workflow *read_tree(const struct yaml_node *root, struct report *report)
{
	owned(workflow) workflow = xalloc(sizeof(*workflow));

	type_read(&type_workflow, &(struct field_context){ report, "the workflow", root->at }, root,
		  workflow);
	return report->count == 0 ? take(workflow) : NULL;
}

struct workflow *workflow_parse(const char *bytes, size_t size, struct report *report)
{
	scoped(trees) trees = { 0 };

	if (trees_parse(bytes, size, &trees, report) < 0)
		return NULL;
	if (trees.count == 1)
		return read_tree(trees.items[0].root, report);
	report_at(report, (struct position){ 1, 1 }, "a workflow's file holds one document");
	return NULL;
}

void workflow_free(struct workflow *workflow)
{
	if (workflow)
		type_release(&type_workflow, workflow);
	free(workflow);
}

json_t *workflow_to_json(const struct workflow *workflow)
{
	return type_to_json(&type_workflow, workflow);
}

int workflow_from_json(const json_t *json, struct workflow **out, struct error *err)
{
	owned(yaml_node) root = yaml_node_from_json(json, (struct position){ 1, 1 });
	scoped(problems) problems = { 0 };

	*out = read_tree(root, &(struct report){ .file = "", .problems = &problems });
	if (*out)
		return 0;
	return error_set(err, FAULT_INPUT, "invalid workflow: %s", problems.items[0].message);
}

json_t *workflow_schema(void)
{
	json_t *schema = type_document_schema(&type_workflow, "A Paddock workflow");

	json_object_set_new(schema, "required", json_pack("[ss]", "stack", "personas"));
	return schema;
}

unsigned workflow_attempts(const struct workflow *workflow)
{
	const struct yaml_node *slices = yaml_node_get(workflow->stack, "slices");
	uint64_t count = 0;

	if (slices && slices->text && text_to_number(slices->text, LIMIT_SLICES, &count))
		return (unsigned)count;
	return 1;
}

char *workflow_stack_spec(const struct workflow *workflow)
{
	owned(json) document = yaml_node_to_json(workflow->stack);

	json_object_del(document, "slices");
	return json_canonical(document);
}

const char *workflow_parent(const struct workflow *workflow)
{
	const struct yaml_node *parent = yaml_node_get(workflow->stack, "parent");

	return parent ? parent->text : NULL;
}

const struct persona *workflow_persona(const struct workflow *workflow, const char *name)
{
	return find(&workflow->personas, name);
}
