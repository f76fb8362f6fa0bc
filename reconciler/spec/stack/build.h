/* The `build` key, of a stack or of a service. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_build; /* struct build */

/*
 * Reports each build or Dockerfile that lacks a source, a command or a secret. `root` is what the
 * stack was read from.
 */
void build_check_sources(struct report *report, const struct yaml_node *root,
			 const struct stack *stack);

/*
 * The build whose result a service (NULL: the stack itself) sees at /src, or NULL:
 * its own, or else the stack's if it has the stack's source. One with a Dockerfile has none.
 */
const struct build *service_build(const struct stack *stack, const struct service *service);
/* Takes NULL. */
bool service_has_dockerfile(const struct service *service);
/* Whether it has a /src. The source of a service with a Dockerfile goes into its image instead. */
bool service_sees_source(const struct stack *stack, const struct service *service);
/*
 * The `build` that bounds the build of a service's Dockerfile: its own, the stack's or a default.
 * For any other service it is service_build().
 */
const struct build *build_settings(const struct stack *stack, const struct service *service);
/* Something is built for it: a /src or an image. */
bool stack_has_build(const struct stack *stack);
/* Adds what any of the stack's builds may reach, each entry once. */
void stack_build_egress(const struct stack *stack, struct strings *into);
