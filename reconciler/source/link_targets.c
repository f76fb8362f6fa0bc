#include "source/link_targets.h"

#include <string.h>

#include "base/text.h"
#include "model/known_allows.h"
#include "spec/stack/links.h"
#include "spec/stack/service.h"

/* The parser has reported such a value, so reading it reports nothing more. */
static bool has_refused_value(const struct yaml_node *node)
{
	list_each (item, &node->list)
		if (has_refused_value(*item))
			return true;
	list_each (entry, &node->members)
		if (has_refused_value(((const struct member *)entry->value)->value))
			return true;
	return node->kind == YAML_NODE_REFUSED;
}

static bool reads_as(const struct type *type, const struct yaml_node *node, void *slot)
{
	scoped(problems) ignored = { 0 };
	struct report report = { .file = "", .problems = &ignored };
	bool valid = type_read(type, &(struct field_context){ &report, "" }, node, slot) == 0;

	type_release(type, slot);
	return valid && !has_refused_value(node);
}

static bool is_inherited(const struct yaml_node *node)
{
	return node->at.inherited.depth > 0;
}

/*
 * Whether a service of an invalid document allows what it seems to. An `allow` that is absent may
 * only be misspelled or wrongly indented, and then the service or the place above it shows that.
 * A service without a `port` could not have had the key, so part of it is missing.
 *
 * With `extends` there is no such sign, since a template fills in what a mistake hides, and a
 * mistake can hide a template. So only an `allow` in the stack's own document counts.
 */
static bool has_certain_allow(const struct spec_document *document, const struct service *service)
{
	const struct yaml_node *services = yaml_node_get(document->root, "services");
	const struct yaml_node *written = yaml_node_get(services, service->name);
	const struct yaml_node *allow = yaml_node_get(written, "allow");

	if (allow)
		return !is_inherited(allow) && reads_as(&type_allow, allow, &(struct strings){ 0 });
	if (document->extends || document_misspells(document->root, "extends"))
		return false;
	return yaml_node_get(written, "port") &&
	       reads_as(&type_service, written, &(struct service){ 0 }) &&
	       !yaml_node_get(services, "allow") && !yaml_node_get(document->root, "allow");
}

/* The same for its `port`. One from a template may only show because another is misspelled. */
static bool has_certain_port(const struct spec_document *document, const struct service *service)
{
	const struct yaml_node *written = yaml_node_get(yaml_node_get(document->root, "services"),
							service->name);
	const struct yaml_node *port = yaml_node_get(written, "port");

	return !port || !is_inherited(port) ||
	       (reads_as(&type_service, written, &(struct service){ 0 }) &&
		!document_misspells(document->root, "services"));
}

static void add_services(struct link_targets *targets, const char *name,
			 const struct spec_document *document)
{
	list_each (service, &document->stack->services) {
		if (document->valid && service->allow.count == 0)
			continue;

		owned(char) target = text_format("%s/%s", name, service->name);

		if (service->port && (document->valid || has_certain_port(document, service)))
			pairs_setf(&targets->ports, target, "%u", service->port);
		if (document->valid || has_certain_allow(document, service))
			known_allows_set(&targets->allows, name, service->name, &service->allow);
	}
}

static void add_document(struct link_targets *targets, const struct spec_file *file,
			 struct spec_document *document, const struct map *releases)
{
	scoped(strings) names = { 0 };

	if (!document->valid)
		targets->complete = false;
	if (document->stack->name)
		stack_names(document->stack, &names);
	list_each (name, &names) {
		const struct release *release = map_get(releases, *name);

		if (release && !(document->valid && text_equal(release->file, file->path)))
			continue;
		if (map_put(&targets->documents, *name, document) && !release)
			strings_add(&targets->contested, *name);
	}
}

void link_targets_read(struct link_targets *targets, const struct map *files,
		       const struct map *releases)
{
	targets->complete = true;
	list_each (entry, files) {
		const struct spec_file *file = entry->value;

		if (file->problems.count > 0)
			targets->complete = false;
		list_each (document, &file->documents)
			add_document(targets, file, document, releases);
	}
	list_each (name, &targets->contested) {
		map_remove(&targets->documents, *name);
		targets->complete = false;
	}
	list_each (entry, &targets->documents) {
		const struct spec_document *document = entry->value;

		add_services(targets, entry->key, document);
		if (document->valid && !targets->complete)
			known_allows_close(&targets->allows, entry->key);
	}
	if (targets->complete)
		known_allows_close(&targets->allows, NULL);
}

void link_targets_release(struct link_targets *targets)
{
	map_release(&targets->documents);
	strings_release(&targets->contested);
	pairs_release(&targets->allows);
	pairs_release(&targets->ports);
}

static int refuse_unknown_stack(const struct link_targets *targets, const char *stack,
				struct error *err)
{
	scoped(strings) names = { 0 };

	if (!targets->complete)
		return error_set(err, FAULT_INPUT, "but no valid file declares stack '%s'", stack);
	list_each (entry, &targets->documents)
		strings_add(&names, entry->key);

	const char *closest = text_closest(stack, (const char *const *)names.items, names.count);

	error_set(err, FAULT_INPUT, "but stack '%s' is not declared", stack);
	return closest ? error_hint(err, "did you mean '%s'?", closest) : -1;
}

int link_targets_check(const struct link_targets *targets, const char *target, const char *linker,
		       struct error *err)
{
	const char *service = strchr(target, '/') + 1;
	owned(char) stack = text_slice(target, strcspn(target, "/"));
	const struct spec_document *document = map_get(&targets->documents, stack);

	if (!document)
		return refuse_unknown_stack(targets, stack, err);
	if (document->stack->parent)
		return error_set(err, FAULT_INPUT, "but stack '%s' is a child", stack);
	if (document->valid && !stack_service(document->stack, service))
		return error_set(err, FAULT_INPUT, "but stack '%s' has no service '%s'", stack,
				 service);
	if (known_allows_exclude(&targets->allows, stack, service, linker)) {
		error_set(err, FAULT_INPUT, "which does not allow stack '%s'", linker);
		return error_hint(err, "that takes 'allow: [%s]' in service '%s' of stack '%s'",
				  linker, service, stack);
	}
	if (!pairs_get(&targets->ports, target))
		return error_set(err, FAULT_INPUT,
				 "whose port is unknown while stack '%s' is invalid", stack);
	return 0;
}
