#include "spec/stack/layer.h"

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/stack/document.h"
#include "spec/stack/overlay.h"

static const struct field template_field = { "template", &type_flag,
					     offsetof(struct layer, is_template) };
static const struct field extends_field = { "extends", &type_stack_reference,
					    offsetof(struct layer, extends) };

static void read_own_keys(struct layer *layer, const struct yaml_node *root, struct report *report)
{
	const struct field_context context = { report, "the stack", root->at };

	field_read(&template_field, &context, root, layer);
	field_read(&extends_field, &context, root, layer);
}

bool document_is_layer(const struct yaml_node *root)
{
	scoped(problems) problems = { 0 };
	scoped(layer) layer = { 0 };

	read_own_keys(&layer, root, &(struct report){ .file = "", .problems = &problems });
	return layer.is_template || yaml_node_get(root, "extends") || problems.count > 0;
}

bool document_misspells(const struct yaml_node *root, const char *key)
{
	list_each (entry, &root->members)
		if (type_lacks_key(&type_stack, entry->key) && !text_after(entry->key, "x-") &&
		    text_closest(entry->key, &key, 1))
			return true;
	return false;
}

struct yaml_node *layer_body(const struct yaml_node *root)
{
	static const char *const keys[] = { "template", "extends", NULL };

	return yaml_node_without(root, keys);
}

static void check_parent(const struct layer *layer, struct report *report)
{
	if (!yaml_node_get(layer->root, "parent"))
		return;
	report_at(report, yaml_node_key_position(layer->root, "parent"), "%s cannot have 'parent'",
		  layer->is_template ? "a template" : "a stack with 'extends'");
	report_hint(report, "children share keys through their parent's 'children.defaults'");
}

void layer_read(struct layer *layer, const struct yaml_node *root, const char *default_name,
		struct report *report)
{
	size_t problems = report->count;
	owned(yaml_node) body = layer_body(root);
	/* Only over another layer does null remove something. Laid over nothing, it drops out. */
	owned(yaml_node) values = yaml_node_get(root, "extends") ?
					  overlay(&type_stack, NULL, body, NULL_REMOVES_CAP) :
					  yaml_node_ref(body);

	*layer = (struct layer){ .root = yaml_node_ref(root),
				 .size = stack_size_of_document(root) };
	read_own_keys(layer, root, report);
	check_parent(layer, report);
	layer->name = document_check_values(values, default_name, report);
	layer->valid = report->count == problems;
	if (layer->is_template && yaml_node_get(root, "renamed_from"))
		report_warning(report, yaml_node_key_position(root, "renamed_from"),
			       "'renamed_from' has no effect in a template",
			       "move it to the stack that is to have the data");
}

void layer_release(struct layer *layer)
{
	free(layer->name);
	free(layer->extends);
	yaml_node_free(layer->root);
}

static struct position inherited_position(struct position written, unsigned depth,
					  struct position extends_at)
{
	extends_at.inherited = (struct inherited_at){ depth, written.line, written.column };
	return extends_at;
}

static struct yaml_node *copy_as_inherited(const struct yaml_node *node, unsigned depth,
					   struct position extends_at)
{
	struct yaml_node *copy = yaml_node_new(node->kind,
					       inherited_position(node->at, depth, extends_at));

	copy->plain = node->plain;
	copy->text = text_copy(node->text);
	list_each (item, &node->list)
		*list_add(&copy->list) = copy_as_inherited(*item, depth, extends_at);
	list_each (entry, &node->members) {
		const struct member *member = entry->value;
		owned(yaml_node) value = copy_as_inherited(member->value, depth, extends_at);

		yaml_node_put(copy, entry->key, inherited_position(member->at, depth, extends_at),
			      value);
	}
	return copy;
}

/* The document without what belongs to it alone. */
static struct yaml_node *inherited_part(const struct yaml_node *body, unsigned depth,
					struct position extends_at)
{
	static const char *const unique[] = { "name", "renamed_from", NULL };
	owned(yaml_node) part = yaml_node_without(body, unique);

	return copy_as_inherited(part, depth, extends_at);
}

static void keep_unless_removed(const struct yaml_node *item, const struct yaml_node *layer,
				struct yaml_node *list)
{
	if (!item->text || !overlay_removes_service(layer, item->text))
		*list_add(&list->list) = yaml_node_ref(item);
}

/* `service` is the merge's own mapping, which nothing else refers to yet. */
static void prune_after(const struct yaml_node *service, const struct yaml_node *layer)
{
	struct member *after = map_get(&service->members, "after");
	const struct yaml_node *names = yaml_node_get(service, "after");

	if (!names || (names->kind != YAML_NODE_SCALAR && names->kind != YAML_NODE_LIST))
		return;

	struct yaml_node *kept = yaml_node_new(YAML_NODE_LIST, names->at);

	if (names->kind == YAML_NODE_SCALAR)
		keep_unless_removed(names, layer, kept);
	list_each (item, &names->list)
		keep_unless_removed(*item, layer, kept);
	yaml_node_free(after->value);
	after->value = kept;
}

/* A service that the layer removes also leaves the `after` lists that it inherits. */
static void prune_inherited_afters(const struct yaml_node *merged, const struct yaml_node *layer)
{
	const struct yaml_node *services = yaml_node_get(merged, "services");
	const struct yaml_node *own = yaml_node_get(layer, "services");

	if (!services || !own)
		return;
	list_each (entry, &services->members)
		if (!yaml_node_get(yaml_node_get(own, entry->key), "after"))
			prune_after(((const struct member *)entry->value)->value, layer);
}

struct yaml_node *layer_merge(const struct yaml_node *below, const struct yaml_node *root,
			      unsigned depth, struct position extends_at)
{
	owned(yaml_node) body = layer_body(root);
	owned(yaml_node) layer = depth > 0 ? inherited_part(body, depth, extends_at) :
					     yaml_node_ref(body);
	struct yaml_node *merged = overlay(&type_stack, below, layer, NULL_REMOVES_CAP);

	prune_inherited_afters(merged, layer);
	return merged;
}
