/*
 * Holds that only the daemon can know to place, and confirming any hold. The plan
 * places the one for too many removals at once, and obeys them all.
 */
#pragma once

#include "desired/state.h"

/*
 * Call with each new reading of the branch, before it is acted on. If it does not
 * follow from the last one, that is recorded, and every stack that it lacks is held.
 */
int holds_check_succession(struct tracker *tracker, const struct desired *desired,
			   struct error *err);

/* Whether a reading that does not follow from the last one would have this stack held. */
bool holds_is_missing(const struct record *record, const struct desired *desired);

/* Confirms all of the removals or none. `revision`, unless NULL, must start the branch's commit. */
int holds_confirm(struct tracker *tracker, const struct strings *stacks, const char *revision,
		  const char *actor, struct error *err);
