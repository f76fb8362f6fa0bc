#include "compose/import.h"

#include <ctype.h>

#include "base/text.h"
#include "compose/merge.h"
#include "spec/stack/service.h"
#include "spec/yaml/limits.h"

void add_note(const struct compose_service *service, struct position at, const char *format, ...)
{
	owned(char) text = TEXT_FROM_ARGUMENTS(format);

	problems_add(&service->import->notes, "", at.line, at.column, "%.60s: %s",
		     service->old_name, text);
}

void note_keys_except(const struct compose_service *service, const struct yaml_node *mapping,
		      const char *const *known)
{
	scoped(strings) names = { 0 };

	if (!mapping)
		return;
	strings_add_array(&names, known);
	list_each (entry, &mapping->members)
		if (!strings_contain(&names, entry->key) && !text_after(entry->key, "x-"))
			add_note(service, yaml_node_key_position(mapping, entry->key),
				 "'%.60s' is left out", entry->key);
}

bool is_valid_value(const struct compose_service *service, const char *key, const json_t *value,
		    struct position at)
{
	scoped(problems) problems = { 0 };
	struct report report = { "", &problems };
	owned(char) called = text_format("'%s'", key);
	const struct field_context subject = { &report, called, at };
	owned(yaml_node) node = yaml_node_from_json(value, at);
	const struct field *field = type_service.fields;
	struct service trial = { 0 };

	while (!text_equal(field->key, key))
		field++;
	type_read(field->type, &subject, node, (char *)&trial + field->offset);
	type_release(&type_service, &trial);
	list_each (problem, &problems)
		add_note(service, at, "left out, as %s", problem->message);
	return problems.count == 0;
}

bool set_if_valid(struct compose_service *service, const char *key, json_t *value,
		  struct position at)
{
	owned(json) offered = value;

	if (!offered || !is_valid_value(service, key, offered, at))
		return false;
	json_object_set(service->json, key, offered);
	return true;
}

const struct yaml_node *get_of_kind(const struct compose_service *service,
				    const struct yaml_node *mapping, const char *key,
				    enum yaml_node_kind kind)
{
	static const char *const kinds[] = { [YAML_NODE_SCALAR] = "text",
					     [YAML_NODE_LIST] = "a list",
					     [YAML_NODE_MAPPING] = "a mapping" };
	const struct yaml_node *value = yaml_node_get(mapping, key);

	if (!value || value->kind == kind)
		return value;
	add_note(service, yaml_node_key_position(mapping, key), "'%.60s' is left out: it is not %s",
		 key, kinds[kind]);
	return NULL;
}

struct yaml_node *get_as_mapping(const struct compose_service *service,
				 const struct yaml_node *mapping, const char *key)
{
	const struct yaml_node *value = yaml_node_get(mapping, key);

	if (value && value->kind != YAML_NODE_LIST)
		value = get_of_kind(service, mapping, key, YAML_NODE_MAPPING);
	return value ? as_mapping(value) : yaml_node_new(YAML_NODE_MAPPING, service->at);
}

json_t *object_at(json_t *object, const char *key)
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_object());
	return json_object_get(object, key);
}

static int by_position(const void *a, const void *b, void *mapping)
{
	struct position first = yaml_node_key_position(mapping, *(char *const *)a);
	struct position second = yaml_node_key_position(mapping, *(char *const *)b);

	return first.line != second.line ? (int)first.line - (int)second.line :
					   (int)first.column - (int)second.column;
}

void keys_in_order(const struct yaml_node *mapping, struct strings *keys)
{
	if (!mapping || mapping->members.count == 0)
		return;
	list_each (entry, &mapping->members)
		strings_add(keys, entry->key);
	qsort_r(keys->items, keys->count, sizeof(*keys->items), by_position, (void *)mapping);
}

char *name_from(const char *text)
{
	scoped(buffer) name = { 0 };
	bool gap = false;

	for (; *text && name.size + gap < LIMIT_NAME_LENGTH; text++) {
		int byte = (unsigned char)*text;

		if (name.size == 0 && isdigit(byte))
			buffer_add_text(&name, "x");
		if (isalnum(byte))
			buffer_printf(&name, "%s%c", gap ? "-" : "", tolower(byte));
		gap = !isalnum(byte) && name.size > 0;
	}
	return name.size > 0 ? buffer_take(&name) : text_copy("x");
}
