#include "spec/fields/forms.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "spec/fields/name.h"
#include "spec/fields/quantity.h"

const char *field_text(const struct field_context *context, const struct yaml_node *node)
{
	if (node->kind == YAML_NODE_SCALAR && !yaml_node_is_null(node))
		return node->text;
	field_expected(context, node, "text");
	if (node->kind == YAML_NODE_SCALAR)
		report_hint(context->report, "write \"%s\" if that text is meant", node->text);
	else if (node->kind != YAML_NODE_REFUSED)
		report_hint(context->report, "quote text that starts with '[' or '{'");
	return NULL;
}

static void read_text(const struct type *type, const struct field_context *context,
		      const struct yaml_node *node, void *slot)
{
	owned(char) text = text_copy(field_text(context, node));
	scoped(error) err = { 0 };

	if (text && type->refine && type->refine(&text, &err) < 0)
		field_failed(context, node, &err);
	else
		text_move(slot, take(text));
}

static json_t *text_to_json(const struct type *type UNUSED, const void *slot)
{
	const char *text = *(char *const *)slot;

	return text ? json_text(text) : NULL;
}

static json_t *text_schema(const struct type *type)
{
	return json_pack("{ss ss*}", "type", "string", "pattern", type->pattern);
}

static void release_text(const struct type *type UNUSED, void *slot)
{
	text_move(slot, NULL);
}

const struct form form_text = { read_text, text_to_json, text_schema, release_text };

const struct type type_directory = { &form_text, .refine = refine_repository_path };
const struct type type_port = { &form_number, .min = 1, .max = PORT_MAX };

static void read_number(const struct type *type, const struct field_context *context,
			const struct yaml_node *node, void *slot)
{
	uint64_t number = 0;

	if (node->text && text_to_number(node->text, (uint64_t)type->max, &number) &&
	    number >= (uint64_t)type->min) {
		*(unsigned *)slot = (unsigned)number;
		return;
	}

	owned(char) range = text_format("a number from %" PRId64 " to %" PRId64, type->min,
					type->max);
	owned(char) only = text_format("%" PRId64 " for this version of Paddock", type->min);

	field_expected(context, node, type->min == type->max ? only : range);
}

static json_t *number_to_json(const struct type *type UNUSED, const void *slot)
{
	unsigned number = *(const unsigned *)slot;

	return number ? json_integer(number) : NULL;
}

static json_t *number_schema(const struct type *type)
{
	return json_pack("{ss sI sI}", "type", "integer", "minimum", (json_int_t)type->min,
			 "maximum", (json_int_t)type->max);
}

const struct form form_number = { read_number, number_to_json, number_schema };

static void read_amount(const struct type *type, const struct field_context *context,
			const struct yaml_node *node, void *slot)
{
	scoped(error) err = { 0 };
	int64_t amount = 0;

	if (node->text && type->parse(node->text, &amount, &err) < 0) {
		field_failed(context, node, &err);
	} else if (amount < type->min || amount > type->max) {
		owned(char) min = type->format(type->min);
		owned(char) max = type->format(type->max);
		owned(char) range = text_format("%s from %s to %s",
						type->noun ? type->noun : "an amount", min, max);

		field_expected(context, node, range);
	} else {
		*(int64_t *)slot = amount;
	}
}

/* A whole amount without a unit is a number. */
static json_t *amount_to_json(const struct type *type, const void *slot)
{
	int64_t amount = *(const int64_t *)slot;

	if (!amount)
		return NULL;

	owned(char) text = type->format(amount);
	uint64_t whole = 0;

	return text_to_number(text, INT64_MAX, &whole) ? json_integer((json_int_t)whole) :
							 json_text(text);
}

static json_t *amount_schema(const struct type *type)
{
	return json_pack("{s[ss] ss}", "type", "string", "number", "pattern", type->pattern);
}

const struct form form_amount = { read_amount, amount_to_json, amount_schema };

static void read_duration(const struct type *type, const struct field_context *context,
			  const struct yaml_node *node, void *slot)
{
	const struct type amount = { .min = type->min,
				     .max = type->max,
				     .parse = duration_parse,
				     .format = duration_format,
				     .noun = "a duration" };

	read_amount(&amount, context, node, slot);
}

static json_t *duration_to_json(const struct type *type UNUSED, const void *slot)
{
	int64_t seconds = *(const int64_t *)slot;
	owned(char) text = duration_format(seconds);

	return seconds ? json_text(text) : NULL;
}

static json_t *duration_schema(const struct type *type UNUSED)
{
	return json_pack("{ss ss}", "type", "string", "pattern", "^([0-9]+[dhms] *)+$");
}

const struct form form_duration = { read_duration, duration_to_json, duration_schema };

static void read_choice(const struct type *type, const struct field_context *context,
			const struct yaml_node *node, void *slot)
{
	scoped(strings) names = { 0 };

	strings_add_array(&names, type->names);

	int index = text_index(node->text, type->names, names.count);

	if (index >= 0) {
		*(unsigned *)slot = (unsigned)index;
		return;
	}

	owned(char) all = strings_join(&names, ", ");
	owned(char) expected = text_format("one of %s", all);

	field_expected(context, node, expected);
	if (node->text)
		report_suggest(context->report, node->text, &names);
}

static json_t *choice_to_json(const struct type *type, const void *slot)
{
	return json_string(type->names[*(const unsigned *)slot]);
}

static json_t *choice_schema(const struct type *type)
{
	scoped(strings) names = { 0 };

	strings_add_array(&names, type->names);
	return json_pack("{so}", "enum", json_from_strings(&names));
}

const struct form form_choice = { read_choice, choice_to_json, choice_schema };

static void add_item(const struct type *type, const struct field_context *context,
		     const struct yaml_node *node, struct strings *items)
{
	owned(char) text = NULL;

	read_text(type, context, node, &text);
	if (text)
		strings_add(items, text);
}

static void read_set(const struct type *type, const struct field_context *context,
		     const struct yaml_node *node, void *slot)
{
	scoped(strings) written = { 0 };
	struct strings *set = slot;

	if (node->kind == YAML_NODE_MAPPING)
		field_expected(context, node, "a list");
	if (node->kind == YAML_NODE_SCALAR)
		add_item(type, context, node, &written);
	list_each (item, &node->list)
		add_item(type, context, *item, &written);
	strings_sort(&written);
	list_each (text, &written)
		if (text == written.items || !text_equal(text[0], text[-1]))
			strings_add(set, *text);
}

static json_t *set_to_json(const struct type *type UNUSED, const void *slot)
{
	const struct strings *set = slot;

	return set->count > 0 ? json_from_strings(set) : NULL;
}

static json_t *set_schema(const struct type *type)
{
	return json_pack("{s[ss] ss* so}", "type", "array", "string", "pattern", type->pattern,
			 "items", text_schema(type));
}

static void release_set(const struct type *type UNUSED, void *slot)
{
	strings_release(slot);
}

const struct form form_set = { read_set, set_to_json, set_schema, release_set };

json_t *pairs_slot_to_json(const struct type *type UNUSED, const void *slot)
{
	const struct pairs *pairs = slot;

	return pairs->count > 0 ? json_from_pairs(pairs) : NULL;
}

void pairs_slot_release(const struct type *type UNUSED, void *slot)
{
	pairs_release(slot);
}

bool field_is_flag(const struct yaml_node *node, bool *value)
{
	if (!node->text ||
	    (strcasecmp(node->text, "true") != 0 && strcasecmp(node->text, "false") != 0))
		return false;
	*value = strcasecmp(node->text, "true") == 0;
	return true;
}

static void read_flag(const struct type *type UNUSED, const struct field_context *context,
		      const struct yaml_node *node, void *slot)
{
	if (!field_is_flag(node, slot))
		field_expected(context, node, "true or false");
}

static json_t *flag_to_json(const struct type *type UNUSED, const void *slot)
{
	return *(const bool *)slot ? json_true() : NULL;
}

static json_t *flag_schema(const struct type *type UNUSED)
{
	return json_pack("{ss}", "type", "boolean");
}

static const struct form form_flag = { read_flag, flag_to_json, flag_schema };
const struct type type_flag = { &form_flag };

json_t *yaml_node_slot_to_json(const struct type *type UNUSED, const void *slot)
{
	const struct yaml_node *node = *(struct yaml_node *const *)slot;

	return node ? yaml_node_to_json(node) : NULL;
}

void yaml_node_slot_release(const struct type *type UNUSED, void *slot)
{
	yaml_node_free(take(*(struct yaml_node **)slot));
}
