/*
 * What the main branch is known to `allow` for the stacks that it gives no release: those that are
 * invalid, and those that are gone. A mistake in a file must not cut a link, and must not keep the
 * file's owner from withdrawing one either.
 *
 * It is kept as pairs of text, and is empty if nothing is known.
 */
#pragma once

#include "base/map.h"
#include "base/strings.h"

/* The service allows exactly these stacks. */
void known_allows_set(struct pairs *known, const char *stack, const char *service,
		      const struct strings *allowed);
/* The stack's other services allow none. With NULL, that holds for every stack. */
void known_allows_close(struct pairs *known, const char *stack);

/* Whether the service is known not to allow links from the stack `linker`. */
bool known_allows_exclude(const struct pairs *known, const char *stack, const char *service,
			  const char *linker);
