#include "spec/host/notify_config.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/host/forge_config.h"

#define EXAMPLE "write 'notify: [{url: \"https://...\"}]'"

static int refine_url(char **url, struct error *err)
{
	const char *secure = text_after(*url, "https://");
	const char *rest = secure ? secure : text_after(*url, "http://");

	if (!rest || strcspn(rest, "/?#:") == 0)
		return error_set(err, FAULT_INPUT, "this is no http or https URL");
	for (; *rest; rest++)
		if (!isascii(*rest) || !isgraph(*rest)) {
			error_set(err, FAULT_INPUT, "a URL holds only visible ASCII characters");
			return error_hint(err, "escape the others, as %%20 does a space");
		}
	return 0;
}

static void finish_target(const struct field_context *context, const struct yaml_node *node,
			  void *object UNUSED)
{
	if (!context->partial && !yaml_node_get(node, "url"))
		report_at(context->report, context->at, "%s needs 'url'", context->name);
}

static const char *const format_names[] = {
	[NOTIFY_JSON] = "json",
	[NOTIFY_SLACK] = "slack",
	NULL,
};

static const struct type type_url = { &form_text, .refine = refine_url, .pattern = "^https?://" };
static const struct type type_format = { &form_choice, .names = format_names };

static const struct field target_fields[] = {
	{ "url", &type_url, offsetof(struct notify_target, url), 0,
	  "Where each notification is posted." },
	{ "format", &type_format, offsetof(struct notify_target, format), 0,
	  "The form of the body: json, or slack for an incoming webhook. The default is json." },
	{ "secret_file", &type_host_path, offsetof(struct notify_target, secret_file), 0,
	  "The file with the secret that signs each body. Without one, nothing is signed." },
	{ 0 },
};

static const struct type type_target = { &form_object, .fields = target_fields,
					 .finish = finish_target };

/* The usual messages quote a scalar or an unknown key, and here either may be the secret URL. */
static bool has_misplaced_url(const struct yaml_node *node)
{
	list_each (entry, &node->members)
		if (strchr(entry->key, '/'))
			return true;
	return node->kind == YAML_NODE_SCALAR;
}

static void read_target(const struct field_context *list, const struct yaml_node *node,
			struct notify_targets *targets)
{
	owned(char) name = text_format("target %zu of 'notify'", targets->count + 1);
	const struct field_context context = { list->report, name, node->at };
	struct notify_target *target = list_add(targets);

	if (has_misplaced_url(node)) {
		report_at(list->report, node->at, "%s must be a mapping with the key 'url'", name);
		report_hint(list->report, EXAMPLE);
		return;
	}
	if (type_read(&type_target, &context, node, target) < 0 || !target->url)
		return;
	list_each (other, targets)
		if (other < target && other->format == target->format &&
		    text_equal(other->url, target->url))
			report_at(list->report, node->at, "%s repeats target %td", name,
				  other - targets->items + 1);
}

static void read_targets(const struct type *type UNUSED, const struct field_context *context,
			 const struct yaml_node *node, void *slot)
{
	if (node->kind == YAML_NODE_SCALAR || node->kind == YAML_NODE_MAPPING) {
		report_at(context->report, node->at, "%s must be a list", context->name);
		report_hint(context->report, EXAMPLE);
	} else if (node->list.count > NOTIFY_TARGETS_MAX) {
		report_at(context->report, context->at, "%s has more than %d targets",
			  context->name, NOTIFY_TARGETS_MAX);
	} else {
		list_each (item, &node->list)
			read_target(context, *item, slot);
	}
}

/* The targets have no JSON form, so that their URLs cannot get into one by mistake. */
static json_t *targets_to_json(const struct type *type UNUSED, const void *slot UNUSED)
{
	return NULL;
}

static json_t *targets_schema(const struct type *type UNUSED)
{
	json_t *target = form_object.schema(&type_target);

	json_object_set_new(target, "required", json_pack("[s]", "url"));
	return json_pack("{ss si so}", "type", "array", "maxItems", NOTIFY_TARGETS_MAX, "items",
			 target);
}

static void release_targets(const struct type *type UNUSED, void *slot)
{
	struct notify_targets *targets = slot;

	list_each (target, targets)
		type_release(&type_target, target);
	free(targets->items);
	*targets = (struct notify_targets){ 0 };
}

static const struct form form_targets = { read_targets, targets_to_json, targets_schema,
					  release_targets };

const struct type type_notify = { &form_targets };
