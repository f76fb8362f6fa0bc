/*
 * Gives each domain to at most one stack. Of several that claim it, the one that has had it keeps
 * it, and without such a one none gets it. A stack whose spec is invalid keeps running, and so
 * keeps its domains.
 */
#pragma once

#include "model/desired.h"

/*
 * Adds a problem for each claim that fails, and takes that stack's release out of `desired`. It
 * runs after every other check. `files` is path -> struct spec_file; for `incumbents` see
 * incumbents.h.
 */
void domain_claims_decide(const struct map *files, const struct pairs *incumbents,
			  struct desired *desired);
