/*
 * A document as a tree, with the position of everything in it. Scalars stay text:
 * the key that they belong to decides what they mean. A finished node never
 * changes, so an alias shares it with its anchor through yaml_node_ref().
 */
#pragma once

#include "base/json.h"
#include "spec/yaml/problem_report.h"

enum yaml_node_kind {
	YAML_NODE_SCALAR,
	YAML_NODE_LIST,
	YAML_NODE_MAPPING,
	YAML_NODE_REFUSED, /* replaces a value that has been reported as a problem */
};

struct member {
	struct position at; /* of the key */
	struct yaml_node *value;
};

struct yaml_node {
	unsigned references;
	enum yaml_node_kind kind;
	struct position at;
	bool plain;	 /* a scalar written without quotes, which alone can be null */
	const char *tag; /* one of those given to trees_parse_tagged(), or NULL */
	char *text;
	struct {
		struct yaml_node **items;
		size_t count;
	} list;
	struct map members; /* key -> struct member */
};

struct yaml_node *yaml_node_new(enum yaml_node_kind kind, struct position at);
struct yaml_node *yaml_node_ref(const struct yaml_node *node);
/* Drops one reference. Takes NULL. */
void yaml_node_free(struct yaml_node *node);
DEFINE_OWNED(yaml_node)

/* Gives a mapping a key that it does not have yet. Takes its own reference to the value. */
void yaml_node_put(struct yaml_node *mapping, const char *key, struct position at,
		   struct yaml_node *value);

/* A copy of a mapping without these keys, which end with NULL. Any other node is shared. */
struct yaml_node *yaml_node_without(const struct yaml_node *node, const char *const *keys);

/* Written as nothing, `~` or `null`. */
bool yaml_node_is_null(const struct yaml_node *node);
/* A key's value; NULL if it is absent or null, or the node is NULL or no mapping. */
const struct yaml_node *yaml_node_get(const struct yaml_node *mapping, const char *key);
/* Where a key is, or else where the mapping starts. */
struct position yaml_node_key_position(const struct yaml_node *mapping, const char *key);

/* The same tree as a YAML reader would give, with everything at one position. */
struct yaml_node *yaml_node_from_json(const json_t *json, struct position at);
/* Converts a tree to JSON. Each scalar becomes a string, except for a key's null. */
json_t *yaml_node_to_json(const struct yaml_node *node);
