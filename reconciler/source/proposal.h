/* Reading what a pull request changes, and the previews that follow from it. */
#pragma once

#include "model/proposal.h"
#include "source/proposal_query.h"

/*
 * What is wrong with the pull request is in the result. Only a failure to read is an error,
 * and even then the result has the previews that run, under today's limits.
 */
int proposal_read(struct repo *repo, const struct proposal_query *query, struct proposal *proposal,
		  struct error *err);
