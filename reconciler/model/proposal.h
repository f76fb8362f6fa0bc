/* A proposal is what a pull request would change, compared with a commit of the main branch. */
#pragma once

#include "model/desired.h"

struct proposal {
	struct desired *merged;	  /* what the main branch would declare; NULL if they conflict */
	struct problems problems; /* those that the main branch does not have already */

	struct map previews; /* name -> struct release, cut down to what the main branch allows */
	bool partial; /* something is invalid, so a preview that runs must be left as it is */
	struct strings cuts;  /* one line for each thing that a preview asked for and did not get */
	struct strings notes; /* one line for each changed stack that gets no preview, with why */
};

void proposal_release(struct proposal *proposal);
