#include "spec/stack/github.h"

#include "base/text.h"
#include "spec/fields/forms.h"

/* Those that concern one repository, as GitHub's API spells them. */
static const char *const permissions[] = {
	"actions",
	"administration",
	"attestations",
	"checks",
	"codespaces",
	"contents",
	"dependabot_secrets",
	"deployments",
	"discussions",
	"environments",
	"issues",
	"merge_queues",
	"metadata",
	"packages",
	"pages",
	"pull_requests",
	"repository_custom_properties",
	"repository_hooks",
	"repository_projects",
	"secret_scanning_alerts",
	"secrets",
	"security_events",
	"single_file",
	"statuses",
	"vulnerability_alerts",
	"workflows",
	NULL,
};
static const char *const levels[] = { "read", "write", NULL };

static const struct type type_permission = { &form_choice, .names = permissions };
static const struct type type_level = { &form_choice, .names = levels };

static void read_permission(struct report *report, const char *name, const struct member *member,
			    struct pairs *granted)
{
	int level = text_index(member->value->text, levels, ARRAY_SIZE(levels) - 1);
	scoped(strings) known = { 0 };

	strings_add_array(&known, permissions);
	if (!strings_contain(&known, name)) {
		report_at(report, member->at, "GitHub has no repository permission '%.60s'", name);
		report_suggest(report, name, &known);
	} else if (level >= 0) {
		pairs_set(granted, name, levels[level]);
	} else if (member->value->kind != YAML_NODE_REFUSED) {
		report_at(report, member->at, "permission '%s' must be read or write", name);
	}
}

static void read_github(const struct type *type UNUSED, const struct field_context *context,
			const struct yaml_node *node, void *slot)
{
	if (node->kind != YAML_NODE_MAPPING)
		field_expected(context, node, "a mapping such as {contents: read}");
	else
		list_each (entry, &node->members)
			read_permission(context->report, entry->key, entry->value, slot);
}

static json_t *github_schema(const struct type *type UNUSED)
{
	return json_pack("{ss so so}", "type", "object", "propertyNames",
			 form_choice.schema(&type_permission), "additionalProperties",
			 form_choice.schema(&type_level));
}

static const struct form form_github = { read_github, pairs_slot_to_json, github_schema,
					 pairs_slot_release };

const struct type type_github = { &form_github, .overlay = OVERLAY_KEYS };
