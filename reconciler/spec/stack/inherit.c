/*
 * A layer is laid over the JSON form of a stack that is already valid, and the result is
 * read like any document. So a child obeys every rule that other stacks do, and a stack
 * from a record serves as a parent just as well as one from a file.
 */
#include "spec/stack/inherit.h"

#include "base/digest.h"
#include "base/text.h"
#include "spec/stack/children.h"
#include "spec/stack/data_policies.h"
#include "spec/stack/document.h"
#include "spec/stack/domains.h"
#include "spec/stack/env.h"
#include "spec/stack/gateways.h"
#include "spec/stack/links.h"
#include "spec/stack/overlay.h"
#include "spec/stack/secrets.h"
#include "spec/stack/service.h"

/*
 * Removes from the base what the layer would make invalid: caps of services above the new cap of
 * the stack, and `after` entries that name a removed service.
 */
static void adapt_base(struct stack *base, const struct yaml_node *layer)
{
	const struct yaml_node *capacity = yaml_node_get(layer, "capacity");
	scoped(problems) found_later = { 0 };
	struct report report = { .file = "", .problems = &found_later };
	struct capacity caps = { 0 };

	if (capacity)
		type_read(&type_capacity, &(struct field_context){ &report, "" }, capacity, &caps);
	list_each (service, &base->services) {
		capacity_lower(&service->capacity, &caps);
		for (size_t i = service->after.count; i-- > 0;) {
			owned(char) name = text_copy(service->after.items[i]);

			if (overlay_removes_service(layer, name))
				strings_remove(&service->after, name);
		}
	}
}

/* Changes the base, which is a draft. */
static struct stack *apply_layer(struct stack *base, const struct yaml_node *layer,
				 struct position at, const char *default_name,
				 struct report *report)
{
	adapt_base(base, layer);

	owned(json) json = stack_to_json(base);

	json_object_del(json, "name");
	json_object_del(json, "renamed_from");
	list_each (service, &base->services)
		service_omit_defaults(service, json_object_get(json_object_get(json, "services"),
							       service->name));

	owned(yaml_node) inherited = yaml_node_from_json(json, at);
	owned(yaml_node) root = overlay(&type_stack, inherited, layer, NULL_KEEPS_CAP);

	return document_read(root, default_name, report);
}

/* The parent without what is never inherited, apart from its host secrets. */
static struct stack *inheritable_part(const struct stack *parent)
{
	struct stack *draft = stack_draft(parent);

	text_set(&draft->parent, parent->name);
	draft->ttl_s = 0;
	draft->slices = 0;
	draft->access = AUDIENCE_ABSENT;
	strings_release(&draft->egress);
	gateways_release(&draft->gateways);
	links_clear(&draft->links);
	domains_drop(draft);
	pairs_release(&draft->github);
	children_clear(&draft->children);
	draft->checkpoints = (struct checkpoint_policy){ 0 };
	backup_policy_clear(&draft->backup);
	list_each (service, &draft->services) {
		service->publish.port = 0;
		list_each (extra, &service->ports)
			extra->publish.port = 0;
		strings_release(&service->allow);
	}
	return draft;
}

static bool names_secret(const struct yaml_node *layer, const char *name)
{
	return yaml_node_get(yaml_node_get(layer, "secrets"), name);
}

static void drop_unasked_secrets(struct stack *draft, const struct yaml_node *defaults,
				 const struct yaml_node *document)
{
	for (size_t i = draft->secrets.count; i-- > 0;) {
		const struct secret *secret = &draft->secrets.items[i];

		if (secret_is_granted(secret) && !names_secret(defaults, secret->name) &&
		    !names_secret(document, secret->name))
			secrets_drop(draft, secret->name);
	}
}

static bool is_at(const struct problem *problem, struct position at)
{
	return problem->line == at.line && problem->column == at.column &&
	       problem->inherited.line == at.inherited.line &&
	       problem->inherited.column == at.inherited.column;
}

static void hint_at_parent(const struct inheritance *inheritance, struct problems *problems,
			   size_t first)
{
	for (size_t i = first; i < problems->count; i++) {
		struct problem *problem = &problems->items[i];

		if (is_at(problem, inheritance->at))
			text_move(&problem->hint,
				  text_format("this is inherited from '%s'; override it, "
					      "or remove it with null",
					      inheritance->parent->name));
	}
}

struct stack *inherit(const struct inheritance *inheritance, const struct yaml_node *document,
		      const char *default_name, struct report *report)
{
	owned(yaml_node) nothing = yaml_node_new(YAML_NODE_MAPPING, inheritance->at);
	owned(stack) base = inheritable_part(inheritance->parent);
	size_t first = report->problems->count;
	struct stack *child = apply_layer(base,
					  inheritance->defaults ? inheritance->defaults : nothing,
					  inheritance->at, base->name, report);

	if (child->digest) {
		owned(stack) with_defaults = child;

		drop_unasked_secrets(with_defaults, inheritance->defaults, document);
		child = apply_layer(with_defaults, document ? document : nothing, inheritance->at,
				    default_name, report);
	}
	hint_at_parent(inheritance, report->problems, first);
	return child;
}

struct stack *inherit_defaults(const struct inheritance *inheritance, struct stack *draft,
			       struct report *report)
{
	if (!inheritance->defaults)
		return stack_ref(draft);
	return apply_layer(draft, inheritance->defaults, inheritance->at, draft->name, report);
}

/* The parts of the resolved value that the child's own document sets. */
static json_t *own_part(const struct type *type, const struct yaml_node *written, json_t *resolved)
{
	owned(yaml_node) node = type == &type_env ? env_as_mapping(written) :
						    yaml_node_ref(written);

	if (yaml_node_is_null(node))
		return json_null();
	if (!type || type->overlay == OVERLAY_WHOLE ||
	    (type->main_key && (node->kind != YAML_NODE_MAPPING || !json_is_object(resolved))))
		return resolved ? json_incref(resolved) : json_null();

	json_t *part = json_object();

	list_each (entry, &node->members) {
		const struct member *member = entry->value;

		if (!type_lacks_key(type, entry->key))
			json_object_set_new(part, entry->key,
					    own_part(type_of_member(type, entry->key),
						     member->value,
						     json_object_get(resolved, entry->key)));
	}
	return part;
}

char *inherit_own_digest(const struct yaml_node *document, const struct stack *child)
{
	owned(json) resolved = stack_to_json(child);
	owned(json) own = own_part(&type_stack, document, resolved);

	/* These two have the same value if left out, so writing them must not change the digest. */
	json_object_del(own, "name");
	json_object_del(own, "version");

	owned(char) text = json_canonical(own);

	return digest_text(text);
}
