/*
 * Reads a pull request on one of the host's `repos`. It changes only sources: every spec and every
 * limit comes from the main repository.
 */
#pragma once

#include "source/preview.h"

/* Fills in the previewer's proposal. */
int repo_proposal_read(const struct previewer *previewer, struct error *err);
