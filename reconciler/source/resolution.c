#include "source/resolution.h"

#include "base/text.h"
#include "spec/stack/audience.h"
#include "spec/stack/bounds.h"
#include "spec/stack/build.h"
#include "spec/stack/egress.h"
#include "spec/stack/gateways.h"
#include "spec/stack/inherit.h"
#include "spec/stack/ports.h"

/* Cuts the draft down and completes it. Only what `asked` spells out is refused. */
static void apply_bounds(struct stack *draft, const struct stack *parent,
			 const struct host_limits *limits, const struct yaml_node *asked,
			 struct report *report)
{
	const struct bounds bounds = parent ? bounds_of_parent(parent) : (struct bounds){ 0 };
	scoped(cuts) cuts = { 0 };

	if (parent) {
		audience_assign(draft, &parent->children);
		gateways_assign(draft, &parent->children.gateways, &cuts);
	}
	bounds_apply(parent ? &bounds : NULL, limits, draft, &cuts);
	cuts_refuse(&cuts, asked, report);
}

/* A fault in `defaults` is reported once, where it is written, rather than in every child. */
static void check_defaults(const struct resolution_query *query, const struct stack *parent,
			   struct report *report)
{
	const struct yaml_node *children = yaml_node_get(query->root, "children");
	struct inheritance inheritance = { parent, yaml_node_get(children, "defaults"),
					   yaml_node_key_position(children, "defaults") };
	owned(stack) child = inherit(&inheritance, NULL, parent->name, report);

	if (child->digest)
		apply_bounds(child, parent, query->limits, inheritance.defaults, report);
}

static struct stack *draft_of(const struct resolution_query *query, struct terms *terms,
			      struct report *report)
{
	if (!query->parent) {
		terms->own_digest = text_copy(query->declared->digest);
		return stack_draft(query->declared);
	}

	const struct children *children = &query->parent->children;
	const struct bounds bounds = bounds_of_parent(query->parent);
	struct inheritance inheritance = { query->parent, children->defaults,
					   yaml_node_get(query->root, "parent")->at };
	owned(stack) child = inherit(&inheritance, query->root, query->declared->name, report);

	if (!child->digest)
		return NULL;
	terms->own_digest = inherit_own_digest(query->root, child);
	terms_of_child(terms, children, &bounds.capacity);
	return take(child);
}

void terms_of_child(struct terms *terms, const struct children *children,
		    const struct capacity *shared_cap)
{
	terms->max = children->max;
	terms->shared_cap = *shared_cap;
	state_choice_copy(&terms->state, &children->state);
	strings_extend(&terms->on_clone.argv, &children->on_clone.argv);
}

void terms_of_host(struct terms *terms, const struct host_limits *limits, const struct stack *stack)
{
	scoped(strings) for_builds = { 0 };
	scoped(service_ports) ports = { 0 };

	stack_build_egress(stack, &for_builds);
	if (stack->egress.count > 0 || stack->gateways.count > 0 || for_builds.count > 0)
		list_each (entry, &limits->egress)
			if (egress_is_address(*entry))
				strings_add(&terms->private_egress, *entry);
	service_ports_of_stack(&ports, stack);
	list_each (port, &ports)
		if (port->publish.on && !terms->url)
			terms->url = text_copy(limits->url);
}

static void add_stacks(struct resolution *resolution, struct stack *draft)
{
	scoped(strings) names = { 0 };

	stack_names(draft, &names);
	list_each (name, &names) {
		struct stack *stack = draft->slices ? stack_draft(draft) : stack_ref(draft);

		text_set(&stack->name, *name);
		stack_seal(stack);
		*list_add(&resolution->stacks) = stack;
	}
}

static void resolve(struct resolution *resolution, const struct resolution_query *query)
{
	struct report report = { .file = query->file, .problems = &resolution->problems };
	owned(stack) draft = draft_of(query, &resolution->terms, &report);

	if (!draft)
		return;
	if (!query->parent)
		gateways_check_references(&report, query->root, draft);
	apply_bounds(draft, query->parent, query->limits, query->root, &report);
	if (draft->children.defaults)
		check_defaults(query, draft, &report);
	if (query->limits)
		terms_of_host(&resolution->terms, query->limits, draft);
	if (report.count == 0)
		add_stacks(resolution, draft);
}

char *resolution_limits_key(const struct host_limits *limits)
{
	owned(json) mark = limits ?
				   json_pack("[Iooobbs?s?]", (json_int_t)limits->max_ttl_s,
					     capacity_to_numbers(&limits->capacity),
					     json_from_strings(&limits->egress),
					     json_from_strings(&limits->etc), limits->root,
					     limits->has_front, limits->console_name, limits->url) :
				   json_array();

	return json_canonical(mark);
}

void resolution_update(struct resolution *resolution, const struct resolution_query *query)
{
	owned(char) inputs = text_format("%s %s", query->parent ? query->parent->digest : "",
					 query->limits_key);

	if (text_equal(inputs, resolution->inputs))
		return;
	resolution_release(resolution);
	resolution->inputs = take(inputs);
	resolve(resolution, query);
}

void resolution_release(struct resolution *resolution)
{
	list_each (stack, &resolution->stacks)
		stack_free(*stack);
	free(resolution->stacks.items);
	terms_release(&resolution->terms);
	problems_release(&resolution->problems);
	map_release_with(&resolution->releases, release_free);
	free(resolution->inputs);
	*resolution = (struct resolution){ 0 };
}
