#include "source/invalid_parent.h"

#include "base/text.h"
#include "spec/stack/build.h"
#include "spec/stack/children.h"
#include "spec/stack/dockerfile.h"

/* A stack and its templates can each have a part, and a misspelled key hides one of them. */
static bool may_lack_part_of_children(const struct yaml_node *root)
{
	return document_misspells(root, "extends") || document_misspells(root, "children");
}

struct stack *parent_from_invalid(const struct spec_document *document)
{
	const struct yaml_node *children = yaml_node_get(document->root, "children");
	scoped(problems) ignored = { 0 };
	struct report report = { .file = "", .problems = &ignored };
	owned(stack) parent = xalloc(sizeof(*parent));
	scoped(strings) root_services = { 0 };
	scoped(strings) built_services = { 0 };

	parent->references = 1;
	if (!children || may_lack_part_of_children(document->root) ||
	    type_read(&type_children, &(struct field_context){ &report, "" }, children,
		      &parent->children) < 0)
		return NULL;
	parent->name = text_copy(document->stack->name);
	parent->capacity = document->stack->capacity;
	stack_build_egress(document->stack, &parent->build.egress);
	strings_extend(&parent->etc, &document->stack->etc);
	stack_root_services(document->stack, &root_services);
	stack_stub_root_services(parent, &root_services);
	dockerfile_list_services(document->stack, &built_services);
	dockerfile_stub_services(parent, &built_services);
	/* The key may only be misplaced, and its default could have a child erased. */
	if (!yaml_node_get(children, "max_ttl"))
		parent->children.max_ttl_s = 0;
	return take(parent);
}
