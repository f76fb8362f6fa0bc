#include "spec/yaml/yaml_node.h"

#include "base/text.h"

struct yaml_node *yaml_node_new(enum yaml_node_kind kind, struct position at)
{
	struct yaml_node *node = xalloc(sizeof(*node));

	*node = (struct yaml_node){ .references = 1, .kind = kind, .at = at };
	return node;
}

struct yaml_node *yaml_node_ref(const struct yaml_node *node)
{
	struct yaml_node *shared = (struct yaml_node *)node;

	shared->references++;
	return shared;
}

static void member_free(struct member *member)
{
	yaml_node_free(member->value);
	free(member);
}

void yaml_node_free(struct yaml_node *node)
{
	if (!node || --node->references > 0)
		return;
	list_each (item, &node->list)
		yaml_node_free(*item);
	free(node->list.items);
	map_release_with(&node->members, member_free);
	free(node->text);
	free(node);
}

void yaml_node_put(struct yaml_node *mapping, const char *key, struct position at,
		   struct yaml_node *value)
{
	struct member *member = xalloc(sizeof(*member));

	*member = (struct member){ .at = at, .value = yaml_node_ref(value) };
	map_put(&mapping->members, key, member);
}

struct yaml_node *yaml_node_without(const struct yaml_node *node, const char *const *keys)
{
	if (node->kind != YAML_NODE_MAPPING)
		return yaml_node_ref(node);

	struct yaml_node *copy = yaml_node_new(YAML_NODE_MAPPING, node->at);
	scoped(strings) left_out = { 0 };

	strings_add_array(&left_out, keys);
	list_each (entry, &node->members) {
		const struct member *member = entry->value;

		if (!strings_contain(&left_out, entry->key))
			yaml_node_put(copy, entry->key, member->at, member->value);
	}
	return copy;
}

bool yaml_node_is_null(const struct yaml_node *node)
{
	static const char *const spellings[] = { "", "~", "null", "Null", "NULL" };

	return node->plain && text_index(node->text, spellings, ARRAY_SIZE(spellings)) >= 0;
}

const struct yaml_node *yaml_node_get(const struct yaml_node *mapping, const char *key)
{
	const struct member *member = mapping ? map_get(&mapping->members, key) : NULL;

	return member && !yaml_node_is_null(member->value) ? member->value : NULL;
}

struct position yaml_node_key_position(const struct yaml_node *mapping, const char *key)
{
	const struct member *member = map_get(&mapping->members, key);

	return member ? member->at : mapping->at;
}

struct yaml_node *yaml_node_from_json(const json_t *json, struct position at)
{
	struct yaml_node *node = yaml_node_new(YAML_NODE_SCALAR, at);
	const char *key = NULL;
	json_t *value = NULL;

	if (json_is_object(json)) {
		node->kind = YAML_NODE_MAPPING;
		json_object_foreach ((json_t *)json, key, value) {
			owned(yaml_node) child = yaml_node_from_json(value, at);

			yaml_node_put(node, key, node->at, child);
		}
	} else if (json_is_array(json)) {
		node->kind = YAML_NODE_LIST;
		json_each (item, json)
			*list_add(&node->list) = yaml_node_from_json(item, at);
	} else if (json_is_string(json)) {
		node->text = text_copy(json_string_value(json));
	} else {
		node->text = json ? json_dumps(json, JSON_ENCODE_ANY) : text_copy("null");
		node->plain = true;
	}
	return node;
}

json_t *yaml_node_to_json(const struct yaml_node *node)
{
	if (node->kind != YAML_NODE_LIST && node->kind != YAML_NODE_MAPPING)
		return json_text(node->text);

	json_t *json = node->kind == YAML_NODE_LIST ? json_array() : json_object();

	list_each (item, &node->list)
		json_array_append_new(json, yaml_node_to_json(*item));
	list_each (entry, &node->members) {
		const struct yaml_node *value = yaml_node_get(node, entry->key);

		json_object_set_new(json, entry->key,
				    value ? yaml_node_to_json(value) : json_null());
	}
	return json;
}
