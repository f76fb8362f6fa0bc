#include "spec/stack/stack.h"

#include <assert.h>

#include "base/text.h"
#include "spec/stack/document.h"

struct stack *stack_ref(struct stack *stack)
{
	if (stack)
		stack->references++;
	return stack;
}

void stack_free(struct stack *stack)
{
	if (!stack || --stack->references > 0)
		return;
	type_release(&type_stack, stack);
	free(stack->digest);
	free(stack);
}

static struct stack *decode(const json_t *json, struct problems *problems)
{
	struct report report = { .file = "", .problems = problems };
	owned(yaml_node) root = yaml_node_from_json(json, (struct position){ 0 });

	return document_read(root, NULL, &report);
}

struct stack *stack_draft(const struct stack *stack)
{
	scoped(problems) none = { 0 };
	owned(json) json = stack_to_json(stack);
	struct stack *draft = decode(json, &none);

	assert(none.count == 0);
	text_move(&draft->digest, NULL);
	return draft;
}

void stack_seal(struct stack *draft)
{
	text_move(&draft->digest, document_digest(draft));
}

json_t *stack_to_json(const struct stack *stack)
{
	return type_to_json(&type_stack, stack);
}

int stack_from_json(const json_t *json, struct stack **out, struct error *err)
{
	scoped(problems) problems = { 0 };
	owned(stack) stack = decode(json, &problems);

	if (problems.count > 0)
		return error_set(err, FAULT_INPUT, "invalid spec: %s", problems.items[0].message);
	*out = take(stack);
	return 0;
}

/* Lets a key be null, with which a document removes what it inherits. */
static void allow_null(json_t *schema)
{
	owned(json) members = json_array();
	json_t *member = NULL;
	const char *key = NULL;

	json_object_foreach (json_object_get(schema, "properties"), key, member)
		json_array_append(members, member);
	json_array_append(members, json_object_get(schema, "additionalProperties"));
	json_each (inner, members) {
		json_t *type = json_object_get(inner, "type");

		if (json_is_string(type))
			json_object_set_new(inner, "type", json_pack("[Os]", type, "null"));
		else if (type)
			json_array_append_new(type, json_string("null"));
		allow_null(inner);
	}
}

json_t *stack_schema(void)
{
	json_t *schema = type_document_schema(&type_stack, "A Paddock stack");

	allow_null(schema);
	json_object_set_new(schema, "anyOf",
			    json_pack("[{s[s]} {s[s]} {s[s]} {s[s]}]", "required", "services",
				      "required", "parent", "required", "extends", "required",
				      "template"));
	return schema;
}
