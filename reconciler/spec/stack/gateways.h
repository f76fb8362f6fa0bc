/*
 * The keys `gateways` and `children.gateways`. A gateway is a way to one URL, on which a process
 * outside the sandbox adds a secret header to each request.
 *
 * Only the main branch defines one. A child's own `gateways` is a copy of its parent's
 * `children.gateways`, which gateways_assign() makes.
 */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/cuts.h"
#include "spec/stack/definition.h"

/* The port that all gateways of a stack share. It is reserved as EGRESS_PORT is. */
enum { GATEWAY_PORT = 64129 };

extern const struct type type_gateways; /* struct gateways */

const struct gateway *gateways_find(const struct gateways *gateways, const char *name);
/* Adds a copy. Keep the list sorted by name. */
void gateways_add(struct gateways *gateways, const struct gateway *gateway);
void gateways_release(struct gateways *gateways);

/* True if the two differ at most in that `allowed` has the larger budget. It may be NULL. */
bool gateway_is_within(const struct gateway *gateway, const struct gateway *allowed);
/* Describes, each after `prefix`, those of `after` that are not within one of `before`. */
void gateways_list_gained(const char *prefix, const struct gateways *before,
			  const struct gateways *after, struct strings *into);
/* The host and port of its URL as an entry of `egress`, for the caller to free. */
char *gateway_destination(const struct gateway *gateway);
/* Its URL inside the stack, for the caller to free. */
char *gateway_address(const struct gateway *gateway);
/* Refuses a secret's value that a header cannot carry unchanged. The error does not quote it. */
int gateway_check_value(const char *value, struct error *err);

/*
 * Gives a child's draft exactly the allowed gateways, or none if one of its services has their
 * port. That service is then a cut, and so is each other gateway that the draft had.
 */
void gateways_assign(struct stack *draft, const struct gateways *allowed, struct cuts *cuts);

/* Checks the gateways of a stack, read from `root`, against its other keys. */
void gateways_check(struct report *report, const struct yaml_node *root, const struct stack *stack);
/*
 * Reports each ${PADDOCK_GATEWAY_NAME} of a stack that neither it nor its children have a gateway
 * for. It is apart from gateways_check(), since a stack stays valid when it loses a gateway.
 */
void gateways_check_references(struct report *report, const struct yaml_node *root,
			       const struct stack *stack);
