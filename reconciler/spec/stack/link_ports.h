/*
 * The port that each link has inside its stack. A spec may leave it to the target, but in a release
 * every link has one, so that the release runs without a look at any other stack.
 */
#pragma once

#include "spec/stack/cuts.h"
#include "spec/stack/definition.h"

/* Why the link cannot listen on that port of its stack, for the caller to free; or NULL. */
char *link_ports_find_clash(const struct stack *stack, const struct link *link, unsigned port);
/*
 * Gives each link of the draft that has no port that of its target. `known` is "STACK/SERVICE" ->
 * port. A link whose port is unknown or taken is cut.
 */
void link_ports_complete(struct stack *draft, const struct pairs *known, struct cuts *cuts);
