/*
 * A hold keeps a stack from being removed until a person confirms it. This module places the holds
 * that follow from rewritten history, and confirms any hold. The planner places the one for too
 * many removals at once, and obeys them all.
 */
#pragma once

#include "desired/context.h"
#include "model/desired.h"

/*
 * The commit that the next one of the main branch should follow from, for the caller to free; or
 * NULL if there is none to compare with. `main` is the present reading, or NULL after a start.
 */
int holds_find_ancestor(const struct tracker_context *context, const struct desired *main,
			char **ancestor, struct error *err);
/*
 * Call it with each new reading of the main branch, before that is acted on. If the commit does not
 * follow from the ancestor, or the specs come from another place than before, every stack that the
 * reading lacks is held.
 */
void holds_place(const struct tracker_context *context, const struct desired *next,
		 const char *ancestor, bool follows);
/* Adds a copy of each record, with the hold that holds_place() would give it for its history. */
void holds_preview(const struct ledger *ledger, const struct desired *next, const char *ancestor,
		   bool follows, struct map *records);

/* Confirms all of the removals or none. `revision`, unless NULL, must start the desired commit. */
int holds_confirm(const struct tracker_context *context, const struct desired *desired,
		  const struct strings *stacks, const char *revision, const char *actor,
		  struct error *err);
