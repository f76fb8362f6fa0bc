#include "spec/stack/links.h"

#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/fields/name.h"
#include "spec/yaml/limits.h"

static int refine_name(char **name, struct error *err)
{
	return name_check(*name, err);
}

static int refine_target(char **target, struct error *err)
{
	const char *slash = strchr(*target, '/');

	if (!slash) {
		error_set(err, FAULT_INPUT, "'%.60s' is not STACK/SERVICE", *target);
		return error_hint(err, "name the other stack and its service, such as billing/api");
	}

	owned(char) stack = text_slice(*target, (size_t)(slash - *target));

	return name_check(stack, err) < 0 ? -1 : name_check(slash + 1, err);
}

static int refine_name_or_target(char **entry, struct error *err)
{
	return strchr(*entry, '/') ? refine_target(entry, err) : name_check(*entry, err);
}

static void finish_link(const struct field_context *context, const struct yaml_node *node,
			void *object UNUSED)
{
	if (!context->partial && !yaml_node_get(node, "to"))
		report_at(context->report, context->at, "%s needs 'to'", context->name);
}

static const struct type type_target = { &form_text, .refine = refine_target };

static const struct field link_fields[] = {
	{ "to", &type_target, offsetof(struct link, to), 0, "The service, as STACK/SERVICE." },
	{ "port", &type_port, offsetof(struct link, port), 0,
	  "The port that it has inside this stack. The default is the service's own." },
	{ 0 },
};

static const struct type type_link = { &form_abbreviated, .fields = link_fields, .main_key = "to",
				       .finish = finish_link };

const struct type type_links = {
	&form_named,	    .overlay = OVERLAY_KEYS, .noun = "link",
	.max = LIMIT_LINKS, .item = &type_link,	     .item_size = sizeof(struct link),
};
const struct type type_allow = { &form_set, .refine = refine_name, .pattern = NAME_PATTERN };
const struct type type_allowed_links = { &form_set, .refine = refine_name_or_target };

void links_clear(struct links *links)
{
	type_release(&type_links, links);
	*links = (struct links){ 0 };
}

const struct link *links_find(const struct links *links, const char *name)
{
	list_each (link, links)
		if (text_equal(link->name, name))
			return link;
	return NULL;
}

bool links_lead_to(const struct links *links, const char *target)
{
	list_each (link, links)
		if (text_equal(link->to, target))
			return true;
	return false;
}

void links_drop(struct stack *draft, const char *name)
{
	size_t kept = 0;

	strings_remove(&draft->children.links, name);
	list_each (link, &draft->links) {
		if (!text_equal(link->name, name)) {
			draft->links.items[kept++] = *link;
			continue;
		}
		free(link->name);
		free(link->to);
	}
	draft->links.count = kept;
}

const char *links_target_of_entry(const struct links *own, const char *entry)
{
	const struct link *link = links_find(own, entry);

	if (strchr(entry, '/'))
		return entry;
	return link ? link->to : NULL;
}

void links_list_targets(const struct links *links, struct pairs *targets)
{
	list_each (link, links)
		if (link->to)
			pairs_set(targets, link->name, link->to);
}

void links_from_targets(struct links *links, const struct pairs *targets)
{
	list_each (target, targets)
		*list_add(links) = (struct link){ text_copy(target->key),
						  text_copy(target->value) };
}
