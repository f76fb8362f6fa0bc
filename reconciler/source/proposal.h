/* Reads what a pull request changes, and makes the previews that follow from that. */
#pragma once

#include "model/proposal.h"
#include "source/proposal_query.h"

/*
 * An invalid spec is a problem within the result. Only a failure to read is an error. Even then
 * the result lists the previews that are running, cut down to the present limits.
 */
int proposal_read(struct repo *repo, const struct proposal_query *query, struct proposal *proposal,
		  struct error *err);
