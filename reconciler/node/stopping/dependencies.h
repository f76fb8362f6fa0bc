/* The transitive closure of the `after` keys of a stack's services. A zeroed value is empty. */
#pragma once

#include "base/json.h"
#include "spec/stack/stack.h"

struct dependencies {
	struct map services; /* name -> struct pairs, whose keys are all that it comes after */
};

/*
 * These add to what is there, so that one value can cover two releases. Where the releases
 * contradict each other, what was added first stands: there is never a cycle.
 */
void dependencies_add_spec(struct dependencies *dependencies, const struct stack *spec);
void dependencies_add_all(struct dependencies *dependencies, const struct dependencies *more);
void dependencies_add_json(struct dependencies *dependencies, const json_t *json);

bool dependencies_is_after(const struct dependencies *dependencies, const char *later,
			   const char *earlier);

json_t *dependencies_to_json(const struct dependencies *dependencies);
void dependencies_release(struct dependencies *dependencies);
