#include "spec/stack/size.h"

#include <string.h>

#include "base/text.h"
#include "spec/yaml/limits.h"

/* About as many keys and values as Paddock fills in for a release, and for each service. */
enum { RELEASE_NODES = 40, SERVICE_NODES = 8 };

/* The keys of a stack that become part of each of its services; see service_digest(). */
static const char *const per_service_keys[] = { "env", "secrets", "build" };

void spec_size_add(struct spec_size *size, struct spec_size more, size_t times)
{
	size->nodes += more.nodes * times;
	size->bytes += more.bytes * times;
}

size_t spec_size_cost(struct spec_size size)
{
	return MAX(size.bytes, size.nodes * (LIMIT_TOTAL_TEXT_BYTES / LIMIT_TOTAL_NODES));
}

/* An alias counts each time that it is used. The parser has bounded how much that can be. */
static void add_node(struct spec_size *size, const struct yaml_node *node)
{
	if (!node)
		return;
	size->nodes++;
	size->bytes += node->text ? strlen(node->text) : 0;
	list_each (item, &node->list)
		add_node(size, *item);
	list_each (entry, &node->members) {
		size->nodes++;
		size->bytes += strlen(entry->key);
		add_node(size, ((const struct member *)entry->value)->value);
	}
}

static void add_services(struct stack_size *size, const struct yaml_node *layer)
{
	const struct yaml_node *services = yaml_node_get(layer, "services");

	size->services += services ? services->members.count : 0;
	for (size_t i = 0; i < ARRAY_SIZE(per_service_keys); i++)
		add_node(&size->per_service, yaml_node_get(layer, per_service_keys[i]));
}

struct stack_size stack_size_of_document(const struct yaml_node *root)
{
	struct stack_size size = { 0 };

	add_node(&size.whole, root);
	add_services(&size, root);
	add_services(&size, yaml_node_get(yaml_node_get(root, "children"), "defaults"));
	size.whole.nodes += RELEASE_NODES + SERVICE_NODES * size.services;
	return size;
}

struct stack_size stack_size_of_stack(const struct stack *stack)
{
	owned(json) json = stack_to_json(stack);
	owned(yaml_node) root = yaml_node_from_json(json, (struct position){ 0 });
	struct stack_size size = stack_size_of_document(root);

	/* Its services have their defaults written out already. */
	size.whole.nodes -= SERVICE_NODES * stack->services.count;
	return size;
}

void stack_size_inherit(struct stack_size *child, const struct stack_size *parent)
{
	spec_size_add(&child->whole, parent->whole, 1);
	spec_size_add(&child->per_service, parent->per_service, 1);
	child->services += parent->services;
	/* Both sizes include a release, but the child is only one. */
	child->whole.nodes -= RELEASE_NODES;
}

char *spec_size_passed_limit(struct spec_size size, size_t max_nodes, size_t max_bytes)
{
	if (size.nodes > max_nodes)
		return text_format("%zu keys and values", max_nodes);
	return size.bytes > max_bytes ? text_format("%zu bytes of text", max_bytes) : NULL;
}

int stack_size_count(const struct stack_size *size, const struct stack *declared,
		     const struct yaml_node *root, struct spec_size *total, struct report *report)
{
	struct position at = yaml_node_key_position(root, declared->slices ? "slices" : "parent");
	struct spec_size expanded = size->whole;

	spec_size_add(&expanded, size->per_service, size->services);
	spec_size_add(total, size->whole, MAX(declared->slices, 1));

	owned(char) own = spec_size_passed_limit(expanded, LIMIT_STACK_NODES,
						 LIMIT_STACK_TEXT_BYTES);
	owned(char) shared = spec_size_passed_limit(*total, LIMIT_TOTAL_NODES,
						    LIMIT_TOTAL_TEXT_BYTES);

	if (own) {
		report_at(report, at, "stack '%s' passes the limit of %s", declared->name, own);
		return report_hint(report, "what it inherits counts, and its 'env', 'secrets' and "
					   "'build' count again for each service");
	}
	if (shared) {
		report_at(report, at, "with '%s', the stacks together pass the limit of %s",
			  declared->name, shared);
		return report_hint(report, "each child counts all that it inherits, and each slice "
					   "counts as a stack");
	}
	return 0;
}
