#include "compose/merge.h"

#include <string.h>

#include "base/text.h"

#define RESET "!reset"

const char *const merge_tags[] = { "!override", RESET, NULL };

/* Keys whose value may be a list or a mapping, and those whose list is replaced, not extended. */
static const char *const keyed[] = { "args", "depends_on", "environment", "labels", "networks" };
static const char *const replaced[] = { "command", "entrypoint", "test" };

struct yaml_node *as_mapping(const struct yaml_node *node)
{
	if (node->kind != YAML_NODE_LIST)
		return yaml_node_ref(node);

	struct yaml_node *mapping = yaml_node_new(YAML_NODE_MAPPING, node->at);

	/* The last of a name counts. */
	for (size_t i = node->list.count; i-- > 0;) {
		const struct yaml_node *item = node->list.items[i];
		const char *text = item->text ? item->text : "-";
		size_t length = strcspn(text, "=");
		owned(char) name = text_slice(text, length);
		owned(yaml_node) value = yaml_node_new(item->kind, item->at);

		value->plain = item->text && !text[length];
		value->text = item->text ? text_copy(text[length] ? text + length + 1 : "") : NULL;
		if (!map_get(&mapping->members, name))
			yaml_node_put(mapping, name, item->at, value);
	}
	return mapping;
}

static void add_items(struct yaml_node *list, const struct yaml_node *from)
{
	if (from->kind == YAML_NODE_SCALAR)
		*list_add(&list->list) = yaml_node_ref(from);
	list_each (item, &from->list)
		*list_add(&list->list) = yaml_node_ref(*item);
}

static struct yaml_node *concatenate(const struct yaml_node *base, const struct yaml_node *over)
{
	struct yaml_node *list = yaml_node_new(YAML_NODE_LIST, over->at);

	add_items(list, base);
	add_items(list, over);
	return list;
}

/* `build: DIRECTORY` is short for a mapping with only `context`. */
static struct yaml_node *long_form(const char *key, const struct yaml_node *node)
{
	if (text_index(key, keyed, ARRAY_SIZE(keyed)) >= 0)
		return as_mapping(node);

	owned(yaml_node) value = yaml_node_ref(node);

	if (!text_equal(key, "build") || !node->text)
		return take(value);

	struct yaml_node *mapping = yaml_node_new(YAML_NODE_MAPPING, node->at);

	yaml_node_put(mapping, "context", node->at, value);
	return mapping;
}

static struct yaml_node *merge_key(const char *key, const struct yaml_node *base,
				   const struct yaml_node *over)
{
	if (!base || text_equal(base->tag, RESET) || over->tag ||
	    (over->kind != YAML_NODE_MAPPING &&
	     text_index(key, replaced, ARRAY_SIZE(replaced)) >= 0))
		return yaml_node_ref(over);
	if (yaml_node_is_null(over))
		return yaml_node_ref(base->text ? over : base);
	if (text_equal(key, "env_file"))
		return concatenate(base, over);
	if (base->text && over->text)
		return yaml_node_ref(over);

	owned(yaml_node) lower = long_form(key, base);
	owned(yaml_node) upper = long_form(key, over);

	return merge_nodes(lower, upper);
}

struct yaml_node *merge_nodes(const struct yaml_node *base, const struct yaml_node *over)
{
	if (!base || base->kind != over->kind || over->kind == YAML_NODE_SCALAR)
		return yaml_node_ref(over);
	if (over->kind == YAML_NODE_LIST)
		return concatenate(base, over);

	struct yaml_node *mapping = yaml_node_new(YAML_NODE_MAPPING, base->at);

	list_each (entry, &over->members) {
		const struct member *member = entry->value;
		const struct member *first = map_get(&base->members, entry->key);
		owned(yaml_node) value = merge_key(entry->key, yaml_node_get(base, entry->key),
						   member->value);

		/* A key that is only added to keeps its place, and so the services their order. */
		yaml_node_put(mapping, entry->key, first && !value->text ? first->at : member->at,
			      value);
	}
	list_each (entry, &base->members) {
		const struct member *member = entry->value;

		if (!map_get(&mapping->members, entry->key))
			yaml_node_put(mapping, entry->key, member->at, member->value);
	}
	return mapping;
}

struct yaml_node *without_resets(const struct yaml_node *node)
{
	if (node->kind != YAML_NODE_MAPPING)
		return yaml_node_ref(node);

	struct yaml_node *mapping = yaml_node_new(YAML_NODE_MAPPING, node->at);

	list_each (entry, &node->members) {
		const struct member *member = entry->value;
		owned(yaml_node) value = without_resets(member->value);

		if (!text_equal(member->value->tag, RESET))
			yaml_node_put(mapping, entry->key, member->at, value);
	}
	return mapping;
}
