#include "source/request_secret_names.h"

#include "spec/stack/secrets.h"

int request_declare_secrets(struct yaml_node **document, const json_t *names, struct error *err)
{
	/* Only text that is in no file may have this kind. */
	static const struct position nowhere = { 0, 1 };
	const struct member *written = map_get(&(*document)->members, "secrets");

	if (json_array_size(names) == 0)
		return 0;
	if (written && written->value->kind != YAML_NODE_MAPPING)
		return error_set(err, FAULT_INPUT,
				 "the spec's 'secrets' must be a mapping from names to kinds");

	owned(json) word = json_string(secret_kind_name(SECRET_REQUEST));
	owned(yaml_node) kind = yaml_node_from_json(word, nowhere);
	owned(yaml_node) secrets = yaml_node_new(YAML_NODE_MAPPING, nowhere);
	struct yaml_node *result = yaml_node_without(*document,
						     (const char *const[]){ "secrets", NULL });

	json_each (name, names)
		yaml_node_put(secrets, json_string_value(name), nowhere, kind);
	if (written)
		list_each (entry, &written->value->members) {
			const struct member *member = entry->value;

			if (!map_get(&secrets->members, entry->key))
				yaml_node_put(secrets, entry->key, member->at, member->value);
		}
	yaml_node_put(result, "secrets", written ? written->at : nowhere, secrets);
	yaml_node_free(*document);
	*document = result;
	return 0;
}
