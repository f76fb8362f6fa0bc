#include "spec/stack/overlay.h"

#include "spec/stack/env.h"

static void overlay_member(const struct type *type, const struct yaml_node *base,
			   const struct entry *entry, enum null_cap null_cap,
			   struct yaml_node *result)
{
	const struct member *member = entry->value;
	const struct type *inner = type_of_member(type, entry->key);

	/* An unknown key stays even when null, for the reader to refuse. */
	if (yaml_node_is_null(member->value) && !type_lacks_key(type, entry->key))
		return;

	owned(yaml_node) value = overlay(inner, yaml_node_get(base, entry->key), member->value,
					 null_cap);

	yaml_node_put(result, entry->key, member->at, value);
}

static bool is_kept(const struct type *type, const struct yaml_node *layer, const char *key,
		    enum null_cap null_cap)
{
	const struct type *inner = type_of_member(type, key);
	bool cap = type->overlay == OVERLAY_CAPS || (inner && inner->overlay == OVERLAY_CAPS);

	return cap && null_cap == NULL_KEEPS_CAP ? !yaml_node_get(layer, key) :
						   !map_get(&layer->members, key);
}

struct yaml_node *overlay(const struct type *type, const struct yaml_node *base,
			  const struct yaml_node *layer, enum null_cap null_cap)
{
	owned(yaml_node) upper = type == &type_env ? env_as_mapping(layer) : yaml_node_ref(layer);

	if (!type || type->overlay == OVERLAY_WHOLE || upper->kind != YAML_NODE_MAPPING)
		return take(upper);

	struct yaml_node *result = yaml_node_new(YAML_NODE_MAPPING, upper->at);
	owned(yaml_node) lower = base ? type_expand(type, base) : NULL;

	list_each (entry, &upper->members)
		overlay_member(type, lower, entry, null_cap, result);
	if (!lower)
		return result;
	list_each (entry, &lower->members) {
		const struct member *member = entry->value;

		if (is_kept(type, upper, entry->key, null_cap))
			yaml_node_put(result, entry->key, member->at, member->value);
	}
	return result;
}

bool overlay_removes_service(const struct yaml_node *layer, const char *name)
{
	const struct yaml_node *services = yaml_node_get(layer, "services");

	return services && map_get(&services->members, name) && !yaml_node_get(services, name);
}
