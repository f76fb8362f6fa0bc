/*
 * A stack as its spec describes it: checked, with every default filled in, and
 * never changed afterwards. Holders share one through stack_ref().
 */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "spec/stack/definition.h"

struct stack *stack_ref(struct stack *stack);
/* Drops one reference. Takes NULL. */
void stack_free(struct stack *stack);
DEFINE_OWNED(stack)

/*
 * Makes a draft: a copy with no digest, which its one holder may change. It must be valid again
 * when sealed.
 */
struct stack *stack_draft(const struct stack *stack);
/* Gives a draft its digest. */
void stack_seal(struct stack *draft);

/* The resolved stack, with the keys of the spec. stack_from_json() gives it back. */
json_t *stack_to_json(const struct stack *stack);
int stack_from_json(const json_t *json, struct stack **out, struct error *err);
/* The JSON Schema of a stack's document. */
json_t *stack_schema(void);
