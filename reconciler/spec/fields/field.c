#include "spec/fields/field.h"

#include <string.h>

#include "base/text.h"
#include "spec/fields/name.h"

int type_read(const struct type *type, const struct field_context *context,
	      const struct yaml_node *node, void *slot)
{
	size_t problems = context->report->count;

	if (node->kind == YAML_NODE_REFUSED)
		return -1;
	type->form->read(type, context, node, slot);
	return context->report->count > problems ? -1 : 0;
}

json_t *type_to_json(const struct type *type, const void *slot)
{
	return type->form->to_json(type, slot);
}

void type_release(const struct type *type, void *slot)
{
	if (type->form->release)
		type->form->release(type, slot);
}

const struct type *type_of_member(const struct type *type, const char *key)
{
	for (const struct field *field = type->fields; field && field->key; field++)
		if (text_equal(field->key, key))
			return field->type;
	return type->item;
}

bool type_lacks_key(const struct type *type, const char *key)
{
	return type->fields && !type_of_member(type, key);
}

json_t *type_document_schema(const struct type *type, const char *title)
{
	json_t *schema = json_pack("{ss ss}", "$schema", "http://json-schema.org/draft-07/schema#",
				   "title", title);

	json_object_update_new(schema, type->form->schema(type));
	return schema;
}

int field_expected(const struct field_context *context, const struct yaml_node *node,
		   const char *expected)
{
	struct report *report = context->report;

	if (node->kind == YAML_NODE_REFUSED)
		return -1;
	if (yaml_node_is_null(node))
		return report_at(report, context->at, "%s has no value; it must be %s",
				 context->name, expected);
	if (node->kind == YAML_NODE_SCALAR)
		return report_at(report, node->at, "%s must be %s, not '%.60s'", context->name,
				 expected, node->text);
	return report_at(report, node->at, "%s must be %s, not a %s", context->name, expected,
			 node->kind == YAML_NODE_LIST ? "list" : "mapping");
}

int field_failed(const struct field_context *context, const struct yaml_node *node,
		 const struct error *err)
{
	report_at(context->report, node->at, "%s: %s", context->name, err->text);
	return err->hint ? report_hint(context->report, "%s", err->hint) : -1;
}

/* An empty object is left out like any other absent value. */
static json_t *unless_empty(json_t *object)
{
	if (json_object_size(object) > 0)
		return object;
	json_decref(object);
	return NULL;
}

static void refuse_key(const struct type *type, const struct field_context *context,
		       const char *key, struct position at)
{
	const struct foreign_key *foreign = type->foreign;
	struct report *report = context->report;
	scoped(strings) keys = { 0 };

	while (foreign && foreign->key && !text_equal(foreign->key, key))
		foreign++;
	if (foreign && foreign->key && !foreign->hint) {
		report_at(report, at, "key '%s' in %s is not supported by this version of Paddock",
			  key, context->name);
		return;
	}
	report_at(report, at, "unknown key '%s' in %s", key, context->name);
	if (foreign && foreign->key) {
		report_hint(report, "%s", foreign->hint);
		return;
	}
	for (const struct field *field = type->fields; field->key; field++)
		if (!(field->flags & FIELD_INTERNAL))
			strings_add(&keys, field->key);

	owned(char) all = strings_join(&keys, ", ");

	if (strchr(key, ':'))
		report_hint(report, "put a space after the colon");
	else if (!report_suggest(report, key, &keys))
		report_hint(report, "the keys are %s", all);
}

/* What is read back from a stored form is at no line. */
static bool accepts_key(const struct type *type, const char *key, struct position at)
{
	for (const struct field *field = type->fields; field->key; field++)
		if (text_equal(field->key, key))
			return !(field->flags & FIELD_INTERNAL) || at.line == 0;
	return text_after(key, "x-");
}

/* Returns whether the mapping has only keys of the table. */
static bool check_keys(const struct type *type, const struct field_context *context,
		       const struct yaml_node *node)
{
	bool known = true;

	list_each (entry, &node->members) {
		const struct member *member = entry->value;

		if (accepts_key(type, entry->key, member->at))
			continue;
		refuse_key(type, context, entry->key, member->at);
		known = false;
	}
	return known;
}

void field_read(const struct field *field, const struct field_context *context,
		const struct yaml_node *mapping, void *object)
{
	const struct yaml_node *value = yaml_node_get(mapping, field->key);

	if (!value)
		return;

	owned(char) name = text_format("'%s' in %s", field->key, context->name);
	struct field_context part = { context->report, name,
				      yaml_node_key_position(mapping, field->key) };

	type_read(field->type, &part, value, (char *)object + field->offset);
}

static void finish(const struct type *type, const struct field_context *context,
		   const struct yaml_node *node, void *object)
{
	/* No other document can add to a value that is replaced whole. */
	enum checks checks = type->overlay == OVERLAY_WHOLE ? CHECK_ALL : context->report->checks;
	struct field_context whole = *context;

	whole.partial = context->partial || checks == CHECK_CONFLICTS;
	if (type->finish && checks != CHECK_VALUES)
		type->finish(&whole, node, object);
}

static void read_object(const struct type *type, const struct field_context *context,
			const struct yaml_node *node, void *object)
{
	if (node->kind != YAML_NODE_MAPPING) {
		field_expected(context, node, "a mapping");
		return;
	}

	struct field_context whole = *context;

	whole.partial = !check_keys(type, context, node);
	for (const struct field *field = type->fields; field->key; field++)
		field_read(field, context, node, object);
	finish(type, &whole, node, object);
}

static json_t *object_to_json(const struct type *type, const void *object)
{
	json_t *json = json_object();

	for (const struct field *field = type->fields; field->key; field++) {
		json_t *value = type_to_json(field->type, (const char *)object + field->offset);

		if (value)
			json_object_set_new(json, field->key, value);
	}
	return unless_empty(json);
}

static json_t *object_schema(const struct type *type)
{
	json_t *properties = json_object();

	for (const struct field *field = type->fields; field->key; field++) {
		if (field->flags & FIELD_INTERNAL)
			continue;

		json_t *property = json_pack("{ss}", "description", field->help);

		json_object_update_new(property, field->type->form->schema(field->type));
		json_object_set_new(properties, field->key, property);
	}
	return json_pack("{ss so s{sb} sb}", "type", "object", "properties", properties,
			 "patternProperties", "^x-", true, "additionalProperties", false);
}

static void release_object(const struct type *type, void *object)
{
	for (const struct field *field = type->fields; field->key; field++)
		type_release(field->type, (char *)object + field->offset);
}

const struct form form_object = { read_object, object_to_json, object_schema, release_object };

struct yaml_node *type_expand(const struct type *type, const struct yaml_node *node)
{
	if (!type || !type->main_key || node->kind != YAML_NODE_SCALAR)
		return yaml_node_ref(node);

	struct yaml_node *mapping = yaml_node_new(YAML_NODE_MAPPING, node->at);

	yaml_node_put(mapping, type->main_key, node->at, (struct yaml_node *)node);
	return mapping;
}

static const struct field *main_field(const struct type *type)
{
	const struct field *field = type->fields;

	while (!text_equal(field->key, type->main_key))
		field++;
	return field;
}

static void read_abbreviated(const struct type *type, const struct field_context *context,
			     const struct yaml_node *node, void *object)
{
	if (node->kind == YAML_NODE_MAPPING) {
		read_object(type, context, node, object);
		return;
	}

	const struct field *field = main_field(type);
	owned(yaml_node) mapping = type_expand(type, node);

	/* Messages name the key that was written, not the one that it stands for. */
	if (type_read(field->type, context, node, (char *)object + field->offset) == 0)
		finish(type, context, mapping, object);
}

static json_t *abbreviated_to_json(const struct type *type, const void *object)
{
	owned(json) whole = object_to_json(type, object);
	json_t *value = json_object_get(whole, type->main_key);

	return value && json_object_size(whole) == 1 ? json_incref(value) : take(whole);
}

static json_t *abbreviated_schema(const struct type *type)
{
	const struct type *plain = main_field(type)->type;
	json_t *schema = plain->form->schema(plain);
	json_t *types = json_pack("[Os]", json_object_get(schema, "type"), "object");

	json_object_update_new(schema, object_schema(type));
	json_object_set_new(schema, "type", types);
	return schema;
}

const struct form form_abbreviated = { read_abbreviated, abbreviated_to_json, abbreviated_schema,
				       release_object };

/* Any list of structs that start with their name. */
struct __attribute__((may_alias)) named_list {
	char *items;
	size_t count;
};

static char **name_at(const struct type *type, const struct named_list *list, size_t index)
{
	return (char **)(list->items + index * type->item_size);
}

static void *value_at(const struct type *type, const struct named_list *list, size_t index)
{
	return list->items + index * type->item_size + type->item_offset;
}

static void read_named(const struct type *type, const struct field_context *context,
		       const struct yaml_node *node, void *slot)
{
	struct named_list *list = slot;
	size_t count = node->members.count;

	if (node->kind != YAML_NODE_MAPPING) {
		field_expected(context, node, "a mapping from names");
		return;
	}
	if (count > (size_t)type->max) {
		report_at(context->report, context->at, "%s has %zu %ss; the limit is %zu",
			  context->name, count, type->noun, (size_t)type->max);
		return;
	}
	list->items = count > 0 ? xalloc(count * type->item_size) : NULL;
	list_each (entry, &node->members) {
		const struct member *member = entry->value;
		owned(char) name = text_format("%s '%.60s'", type->noun, entry->key);
		struct field_context item = { context->report, name, member->at };
		scoped(error) err = { 0 };

		if (name_check(entry->key, &err) < 0) {
			report_at(item.report, item.at, "%s %s", type->noun, err.text);
			report_hint(item.report, "%s", err.hint);
		}
		*name_at(type, list, list->count) = text_copy(entry->key);
		type_read(type->item, &item, member->value, value_at(type, list, list->count++));
	}
}

static json_t *named_to_json(const struct type *type, const void *slot)
{
	const struct named_list *list = slot;
	json_t *json = json_object();

	for (size_t i = 0; i < list->count; i++)
		json_object_set_new(json, *name_at(type, list, i),
				    type_to_json(type->item, value_at(type, list, i)));
	return unless_empty(json);
}

static json_t *named_schema(const struct type *type)
{
	return json_pack("{ss sI s{ss} so}", "type", "object", "maxProperties",
			 (json_int_t)type->max, "propertyNames", "pattern", NAME_PATTERN,
			 "additionalProperties", type->item->form->schema(type->item));
}

static void release_named(const struct type *type, void *slot)
{
	struct named_list *list = slot;

	for (size_t i = 0; i < list->count; i++) {
		free(*name_at(type, list, i));
		type_release(type->item, value_at(type, list, i));
	}
	free(list->items);
}

const struct form form_named = { read_named, named_to_json, named_schema, release_named };
