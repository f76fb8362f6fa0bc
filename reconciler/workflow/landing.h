/* Whether a run's head, which has been signed off, can go onto the main branch as that is now. */
#pragma once

#include "git/repo.h"
#include "model/run.h"

enum landing {
	LANDING_DONE,	/* the main branch has it already */
	LANDING_COPIED, /* it has all its changes in other commits, as after a squash or a rebase */
	LANDING_FORWARD, /* it follows from the main branch */
	LANDING_MERGE,	 /* the two merge without conflict */
};

/* What only a person may settle, such as a conflict, is FAULT_INPUT. Writes nothing. */
int landing_judge(struct repo *repo, const struct run *run, const char *main, enum landing *landing,
		  struct error *err);
