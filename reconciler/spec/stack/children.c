#include "spec/stack/children.h"

#include <strings.h>

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/fields/name.h"
#include "spec/stack/audience.h"
#include "spec/stack/definition.h"
#include "spec/stack/egress.h"
#include "spec/stack/gateways.h"
#include "spec/stack/github.h"
#include "spec/stack/links.h"
#include "spec/stack/secrets.h"
#include "spec/stack/sources.h"
#include "spec/yaml/limits.h"

const struct type type_ttl = { &form_duration, .min = 1, .max = LIMIT_TTL_S };
const struct type type_stack_count = { &form_number, .min = 1, .max = LIMIT_STACKS };

static int refine_state_directory(char **path, struct error *err)
{
	if (refine_path(path, err) < 0)
		return -1;
	if (**path != '/' && !text_equal(*path, "."))
		return 0;
	error_set(err, FAULT_INPUT, "'%.60s' is not a directory below /state", *path);
	return error_hint(err, "write 'pg' for /state/pg, or 'state: true' for all of it");
}

static const struct type type_directories = { &form_set, .refine = refine_state_directory };

static bool lies_within(const char *path, const struct strings *directories)
{
	list_each (directory, directories) {
		const char *rest = text_after(path, *directory);

		if (rest && *rest == '/')
			return true;
	}
	return false;
}

static void read_state(const struct type *type UNUSED, const struct field_context *context,
		       const struct yaml_node *node, void *slot)
{
	struct state_choice *state = slot;
	scoped(strings) listed = { 0 };

	if (node->kind == YAML_NODE_LIST)
		type_read(&type_directories, context, node, &listed);
	else if (node->text && strcasecmp(node->text, "true") == 0)
		state->all = true;
	else if (!node->text || strcasecmp(node->text, "false") != 0)
		field_expected(context, node, "true, false or a list of directories");
	if (listed.count > LIMIT_STATE_DIRECTORIES) {
		report_at(context->report, context->at, "%s passes the limit of %d directories",
			  context->name, LIMIT_STATE_DIRECTORIES);
		return;
	}
	list_each (path, &listed)
		if (!lies_within(*path, &state->directories))
			strings_add(&state->directories, *path);
}

static json_t *state_to_json(const struct type *type UNUSED, const void *slot)
{
	const struct state_choice *state = slot;

	return state->all ? json_true() : type_to_json(&type_directories, &state->directories);
}

static json_t *state_schema(const struct type *type UNUSED)
{
	return json_pack("{s[ss] s{ss}}", "type", "boolean", "array", "items", "type", "string");
}

static void release_state(const struct type *type UNUSED, void *slot)
{
	strings_release(&((struct state_choice *)slot)->directories);
}

static const struct form form_state = { read_state, state_to_json, state_schema, release_state };

const char *const children_default_keys[] = { "source",	  "build",   "env",    "services", "verify",
					      "capacity", "secrets", "egress", "github",   "ttl",
					      "sleep",	  "links",   NULL };

/* Only the keys are checked here. What their values mean shows once they lie over a stack. */
static void read_defaults(const struct type *type UNUSED, const struct field_context *context,
			  const struct yaml_node *node, void *slot)
{
	scoped(strings) keys = { 0 };

	if (node->kind != YAML_NODE_MAPPING) {
		field_expected(context, node, "a mapping");
		return;
	}
	strings_add_array(&keys, children_default_keys);
	list_each (entry, &node->members) {
		if (strings_contain(&keys, entry->key) || text_after(entry->key, "x-"))
			continue;

		owned(char) all = strings_join(&keys, ", ");

		report_at(context->report, yaml_node_key_position(node, entry->key),
			  "%s takes no '%.60s'", context->name, entry->key);
		if (!report_suggest(context->report, entry->key, &keys))
			report_hint(context->report, "the keys are %s", all);
	}
	*(struct yaml_node **)slot = yaml_node_ref(node);
}

static json_t *defaults_schema(const struct type *type UNUSED)
{
	scoped(strings) keys = { 0 };

	strings_add_array(&keys, children_default_keys);
	return json_pack("{ss s{s[{so}{ss}]}}", "type", "object", "propertyNames", "anyOf", "enum",
			 json_from_strings(&keys), "pattern", "^x-");
}

static const struct form form_defaults = { read_defaults, yaml_node_slot_to_json, defaults_schema,
					   yaml_node_slot_release };

static void finish_children(const struct field_context *context UNUSED,
			    const struct yaml_node *node UNUSED, void *object)
{
	struct children *children = object;

	children->allowed = true;
	if (!children->max)
		children->max = CHILDREN_DEFAULT_MAX;
	if (!children->max_ttl_s)
		children->max_ttl_s = CHILDREN_DEFAULT_TTL_S;
}

static const struct type type_state = { &form_state };
static const struct type type_defaults = { &form_defaults };

#define AT(member) offsetof(struct children, member)

/* The host's file has all but the first PARENT_ONLY. */
enum { PARENT_ONLY = 6 };

static const struct field fields[] = {
	{ "state", &type_state, AT(state), 0,
	  "What of /state children start from: true, false (the default) or directories." },
	{ "on_clone", &type_command, AT(on_clone), 0,
	  "Runs once in each child, after its stores are ready and before anything else." },
	{ "defaults", &type_defaults, AT(defaults), 0, "Keys that are laid over every child." },
	{ "secrets", &type_secret_names, AT(secrets), 0,
	  "The secrets of kind host or optional, or encrypted, that a child may ask for." },
	{ "gateways", &type_gateways, AT(gateways), 0, "The gateways that every child has." },
	{ "links", &type_allowed_links, AT(links), 0, "The links that a child may ask for." },
	{ "max", &type_stack_count, AT(max), 0,
	  "How many run at once; more wait their turn. The default is 20." },
	{ "max_ttl", &type_ttl, AT(max_ttl_s), 0,
	  "The longest ttl of each, and its default. The default is 24h." },
	{ "capacity", &type_capacity, AT(capacity), 0, "One ceiling that all of them share." },
	{ "egress", &type_egress, AT(egress), 0, "The egress that each may ask for." },
	{ "github", &type_github, AT(github), 0, "The permissions that each may ask for." },
	{ "repos", &type_repo_names, AT(repos), 0,
	  "The host's repos that each may take sources from, besides those of the parent." },
	{ "propose", &type_flag, AT(propose), 0,
	  "Whether each may push the commits of its checkout, and open a pull request." },
	{ "access", &type_audience, AT(access), 0,
	  "With public, the front lets anyone into each that does not say 'access: team'." },
	{ "root", &type_flag, AT(root), 0,
	  "Whether each may have 'user: root' on any service, and run commands as root." },
	{ 0 },
};

const struct type type_children = { &form_object, .fields = fields, .finish = finish_children,
				    .overlay = OVERLAY_KEYS };
const struct type type_host_children = { &form_object, .fields = fields + PARENT_ONLY,
					 .finish = finish_children };

void children_clear(struct children *children)
{
	type_release(&type_children, children);
	*children = (struct children){ 0 };
}

json_t *children_to_json(const struct children *children)
{
	return children->allowed ? type_to_json(&type_children, children) : json_null();
}

int children_from_json(const json_t *json, struct children *children, struct error *err)
{
	if (!json || json_is_null(json))
		return 0;

	owned(yaml_node) node = yaml_node_from_json(json, (struct position){ 0 });
	scoped(problems) problems = { 0 };
	struct report report = { .file = "", .problems = &problems };

	type_read(&type_children, &(struct field_context){ &report, "'children'" }, node, children);
	return problems.count > 0 ? problem_to_error(&problems.items[0], err) : 0;
}
