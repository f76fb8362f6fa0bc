#include "spec/stack/document.h"

#include "base/digest.h"
#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/fields/name.h"
#include "spec/stack/audience.h"
#include "spec/stack/build.h"
#include "spec/stack/children.h"
#include "spec/stack/cross_checks.h"
#include "spec/stack/data_policies.h"
#include "spec/stack/domains.h"
#include "spec/stack/egress.h"
#include "spec/stack/env.h"
#include "spec/stack/etc.h"
#include "spec/stack/gateways.h"
#include "spec/stack/github.h"
#include "spec/stack/links.h"
#include "spec/stack/secrets.h"
#include "spec/stack/service.h"
#include "spec/stack/sources.h"
#include "spec/yaml/limits.h"

enum { SPEC_VERSION = 1 };

static int refine_stack_name(char **name, struct error *err)
{
	if (!text_after(*name, "pr-"))
		return name_check(*name, err);
	return error_set(err, FAULT_INPUT, "name '%s' is reserved: 'pr-' is for pull requests",
			 *name);
}

/* A record holds previews too, so their prefix is refused only where a file is read. */
static int refine_name(char **name, struct error *err)
{
	return name_check(*name, err);
}

/* Children and slices exist many times over, so they cannot have what must be unique. */
static void check_copy(struct report *report, const struct yaml_node *root,
		       const struct stack *stack)
{
	const char *kind = stack->parent ? "a child" : "a stack with 'slices'";
	scoped(service_ports) ports = { 0 };

	if (yaml_node_get(root, "children"))
		report_at(report, yaml_node_key_position(root, "children"), "%s cannot be a parent",
			  kind);
	service_ports_of_stack(&ports, stack);
	list_each (port, &ports) {
		if (!port->publish.port)
			continue;
		report_at(report, service_port_position(root, port, "publish"),
			  "%s cannot pick a port of the host", kind);
		report_hint(report, "with 'publish: true' it is given one");
	}
}

static void finish_stack(const struct field_context *context, const struct yaml_node *node,
			 void *object)
{
	const struct yaml_node *services = yaml_node_get(node, "services");
	struct stack *stack = object;

	stack->version = SPEC_VERSION;
	if (services && services->kind == YAML_NODE_MAPPING && services->members.count == 0)
		report_at(context->report, services->at, "%s needs a service", context->name);
	if (!services && !context->partial)
		report_at(context->report, context->at, "%s needs 'services'", context->name);
	if (stack->parent || stack->slices)
		check_copy(context->report, node, stack);
	if (stack->renamed_from && (!stack_is_lasting(stack) || stack->slices))
		report_at(context->report, yaml_node_key_position(node, "renamed_from"),
			  "only a single lasting stack can use 'renamed_from'");
	if (stack->parent && backup_policy_is_set(&stack->backup))
		report_at(context->report, yaml_node_key_position(node, "backup"),
			  "a child cannot have 'backup'");
	cross_check_services(context, node, stack);
	domains_check(context, node, stack);
	if (!context->partial) {
		secrets_check_env(context->report, node, stack);
		build_check_sources(context->report, node, stack);
		gateways_check(context->report, node, stack);
	}
}

/* A spec file takes `template` and `extends` out before a stack is read: see layer.h. */
static void refuse_layer_key(const struct type *type UNUSED, const struct field_context *context,
			     const struct yaml_node *node UNUSED, void *slot UNUSED)
{
	report_at(context->report, context->at, "%s works only in the repository's spec files",
		  context->name);
	report_hint(context->report, "a request or a workflow inherits with 'parent'");
}

static json_t *layer_key_to_json(const struct type *type UNUSED, const void *slot UNUSED)
{
	return NULL;
}

static json_t *layer_key_schema(const struct type *type)
{
	return type->item->form->schema(type->item);
}

static const struct form form_layer_key = { refuse_layer_key, layer_key_to_json, layer_key_schema };

static const struct type type_template = { &form_layer_key, .item = &type_flag };
static const struct type type_extends = { &form_layer_key, .item = &type_stack_reference };
static const struct type type_version = { &form_number, .min = SPEC_VERSION, .max = SPEC_VERSION };
static const struct type type_name = { &form_text, .refine = refine_name,
				       .pattern = STACK_NAME_PATTERN };
const struct type type_stack_reference = { &form_text, .refine = refine_name,
					   .pattern = NAME_PATTERN };
static const struct type type_slices = { &form_number, .min = 1, .max = LIMIT_SLICES };
static const struct type type_services = {
	&form_named,	       .overlay = OVERLAY_KEYS, .noun = "service",
	.max = LIMIT_SERVICES, .item = &type_service,	.item_size = sizeof(struct service),
};
static const struct type type_verify = {
	&form_named,
	.overlay = OVERLAY_KEYS,
	.noun = "check",
	.max = LIMIT_SERVICES,
	.item = &type_command,
	.item_size = sizeof(struct check),
	.item_offset = offsetof(struct check, command),
};

#define AT(member) offsetof(struct stack, member)

/* The first rows say which stacks a document declares, and below which parent. */
enum { HEADING_FIELDS = 6 };

static const struct field stack_fields[] = {
	{ "version", &type_version, AT(version), 0, "The version of this format." },
	{ "name", &type_name, AT(name), 0, "The stack's name. The default is the file's." },
	{ "template", &type_template, 0, 0,
	  "Whether the document declares no stack, and is only there for others to extend." },
	{ "extends", &type_extends, 0, 0,
	  "The template or stack whose keys this one starts from." },
	{ "parent", &type_stack_reference, AT(parent), 0,
	  "The stack that this one is a temporary copy of." },
	{ "slices", &type_slices, AT(slices), 0,
	  "Makes this many stacks: NAME-1, NAME-2 and so on." },
	{ "source", &type_source, AT(source), 0,
	  "A directory of a repository, of which the services get a writable copy at /src." },
	{ "build", &type_build, AT(build), 0,
	  "A command that prepares /src, in a sandbox of its own. Its result is cached." },
	{ "env", &type_env, AT(env), 0, "Variables for every process of the stack." },
	{ "services", &type_services, AT(services), 0, "What runs, by name." },
	{ "verify", &type_verify, AT(verify), 0,
	  "Commands, by name, that must succeed in the stack once its services are ready." },
	{ "secrets", &type_secrets, AT(secrets), 0,
	  "Secrets by name, each of kind generate, state, jwt, host or optional, or encrypted." },
	{ "links", &type_links, AT(links), 0,
	  "Services of other stacks that it may reach, each under a host name." },
	{ "access", &type_audience, AT(access), 0,
	  "Whom the front lets in. The default is public for a lasting stack, and otherwise team." },
	{ "capacity", &type_capacity, AT(capacity), 0, "Caps on the whole stack." },
	{ "egress", &type_egress, AT(egress), 0,
	  "What it may reach through its proxy, as host:port. The default is nothing." },
	{ "gateways", &type_gateways, AT(gateways), 0,
	  "URLs that it reaches with a secret header, which is added outside the sandbox." },
	{ "github", &type_github, AT(github), 0,
	  "The permissions of its token for the repository, each read or write." },
	{ "ttl", &type_ttl, AT(ttl_s), 0, "How long after its start the stack is erased." },
	{ "sleep", &type_ttl, AT(sleep_s), 0,
	  "How long it is idle before its services stop. A connection or a command wakes it." },
	{ "children", &type_children, AT(children), 0,
	  "Lets the stack be a parent, and says what its children may have." },
	{ "control", &type_flag, AT(control), 0,
	  "Gives the stack the paddock command, for its own status, logs, service and verify." },
	{ "etc", &type_etc, AT(etc), 0,
	  "Directories of the host's /etc, by name, that its commands without an image can read." },
	{ "renamed_from", &type_stack_reference, AT(renamed_from), 0,
	  "The name that a lasting stack had before; it keeps that one's data." },
	{ "checkpoints", &type_checkpoint_policy, AT(checkpoints), 0,
	  "When Paddock takes checkpoints of the stack's files by itself." },
	{ "backup", &type_backup_policy, AT(backup), 0,
	  "When the stack's data is copied to the host's restic repository." },
	{ 0 },
};

static const struct foreign_key stack_foreign[] = {
	{ "environment", "Paddock calls it 'env'" },
	{ "networks", "each stack has one network of its own" },
	{ "volumes", "each stack keeps its data below /state" },
	{ 0 },
};

const struct type type_stack = { &form_object, .fields = stack_fields, .foreign = stack_foreign,
				 .finish = finish_stack, .overlay = OVERLAY_KEYS };

static void take_default_name(const struct field_context *context, const char *default_name,
			      struct stack *stack)
{
	owned(char) name = text_copy(default_name);
	scoped(error) err = { 0 };

	if (!name) {
		report_at(context->report, context->at, "%s needs 'name'", context->name);
	} else if (refine_stack_name(&name, &err) < 0) {
		report_at(context->report, context->at, "the stack is named after its file, but %s",
			  err.text);
		report_hint(context->report, "rename the file or add 'name'%s%s",
			    err.hint ? "; " : "", err.hint ? err.hint : "");
	} else {
		stack->name = take(name);
	}
}

char *document_digest(const struct stack *stack)
{
	owned(json) json = type_to_json(&type_stack, stack);
	owned(char) text = json_canonical(json);

	return digest_text(text);
}

struct stack *document_read(const struct yaml_node *root, const char *default_name,
			    struct report *report)
{
	struct field_context context = { report, "the stack", root->at };
	struct stack *stack = xalloc(sizeof(*stack));
	size_t problems = report->count;

	stack->references = 1;
	type_read(&type_stack, &context, root, stack);
	if (root->kind == YAML_NODE_MAPPING && !yaml_node_get(root, "name"))
		take_default_name(&context, default_name, stack);
	if (report->count == problems && stack->name)
		stack->digest = document_digest(stack);
	return stack;
}

static struct stack *read_heading(const struct yaml_node *root, const char *default_name,
				  struct report *report)
{
	struct field_context context = { report, "the stack", root->at };
	struct stack *stack = xalloc(sizeof(*stack));

	stack->references = 1;
	for (const struct field *field = stack_fields; field < stack_fields + HEADING_FIELDS;
	     field++)
		field_read(field, &context, root, stack);
	if (!yaml_node_get(root, "name"))
		take_default_name(&context, default_name, stack);
	return stack;
}

static void check_slice_names(const struct yaml_node *root, const struct stack *stack,
			      struct report *report)
{
	owned(char) longest = text_format("%s-%u", stack->name, stack->slices);
	scoped(error) err = { 0 };

	if (refine_stack_name(&longest, &err) == 0)
		return;
	error_fill_context(&err, "cannot name the slices");
	report_error(report, yaml_node_key_position(root, "slices"), &err);
}

static void check_reserved(const struct yaml_node *root, struct stack *stack, struct report *report)
{
	const struct yaml_node *written = yaml_node_get(root, "name");
	scoped(error) err = { 0 };

	if (!written || !stack->name || refine_stack_name(&stack->name, &err) == 0)
		return;
	report_error(report, written->at, &err);
	text_set(&stack->name, NULL);
	text_set(&stack->digest, NULL);
}

struct stack *document_declare(const struct yaml_node *root, const char *default_name,
			       struct report *report)
{
	struct stack *stack = yaml_node_get(root, "parent") ?
				      read_heading(root, default_name, report) :
				      document_read(root, default_name, report);

	check_reserved(root, stack, report);
	if (stack->name && stack->slices)
		check_slice_names(root, stack, report);
	return stack;
}

char *document_check_values(const struct yaml_node *root, const char *default_name,
			    struct report *report)
{
	const struct field_context context = { report, "the stack", root->at };
	enum checks checks = report->checks;
	struct stack draft = { 0 };

	report->checks = CHECK_VALUES;
	type_read(&type_stack, &context, root, &draft);
	report->checks = checks;
	if (!yaml_node_get(root, "name"))
		take_default_name(&context, default_name, &draft);
	check_reserved(root, &draft, report);

	char *name = take(draft.name);

	type_release(&type_stack, &draft);
	return name;
}
