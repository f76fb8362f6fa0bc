#include "spec/stack/audience.h"

#include "spec/fields/forms.h"

/* In the order of enum audience, after AUDIENCE_ABSENT, which has no name. */
static const char *const names[] = { "team", "public", NULL };
static const struct type type_written = { &form_choice, .names = names };

static void read_audience(const struct type *type UNUSED, const struct field_context *context,
			  const struct yaml_node *node, void *slot)
{
	unsigned index = 0;

	if (type_read(&type_written, context, node, &index) == 0)
		*(enum audience *)slot = AUDIENCE_TEAM + index;
}

static json_t *audience_to_json(const struct type *type UNUSED, const void *slot)
{
	enum audience audience = *(const enum audience *)slot;

	return audience == AUDIENCE_ABSENT ? NULL : json_string(names[audience - AUDIENCE_TEAM]);
}

static json_t *audience_schema(const struct type *type UNUSED)
{
	return form_choice.schema(&type_written);
}

static const struct form form_audience = { read_audience, audience_to_json, audience_schema };
const struct type type_audience = { &form_audience };

bool stack_is_private(const struct stack *stack)
{
	if (stack->access == AUDIENCE_ABSENT)
		return !stack_is_lasting(stack);
	return stack->access == AUDIENCE_TEAM;
}

void audience_assign(struct stack *draft, const struct children *children)
{
	if (draft->access == AUDIENCE_ABSENT)
		draft->access = children->access;
}
