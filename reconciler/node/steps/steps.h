/* The steps of one action, taken side by side as far as `after` and `init` allow. */
#pragma once

#include "node/steps/step.h"
#include "node/stopping/dependencies.h"

struct steps {
	struct step *items;
	size_t count;
	/* Outdated services stop in the reverse of this order. */
	struct dependencies dependencies;
	/*
	 * Work that is put off until the steps are done, unless they are slow: then steps_run()
	 * calls it, and sets this to NULL.
	 */
	int (*deferred)(struct work *work, struct error *err);
	/* Called as each step that is a `candidate` is done; see routing.h. */
	int (*offer)(struct work *work, const struct steps *steps, const struct step *step,
		     struct error *err);
};

/* Replica 0 is the service's `init`. The step's address holds until the next addition. */
struct step *steps_add(struct steps *steps, const struct record *record,
		       const struct service *service, unsigned replica, enum step_kind kind);
/* Returns when all are done, or at the first failure. What was started goes on running. */
int steps_run(struct work *work, struct steps *steps, struct error *err);
void steps_release(struct steps *steps);
