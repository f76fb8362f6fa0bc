/*
 * Which of the host's `repos` a submodule comes from. The URL in .gitmodules only selects one of
 * them. It is never fetched.
 */
#pragma once

#include "git/repo_source.h"
#include "spec/host/config.h"

/*
 * Fills in `limits.addresses` from the host's `repos`, and `limits.main_address` from the URL of
 * the main repository, unless that is NULL.
 */
void submodules_list_addresses(const struct config *config, const char *main_url,
			       struct host_limits *limits);

/*
 * Points `repo` at a name in the limits. A URL that selects none is FAULT_INPUT. It leaves NULL for
 * a relative URL if the main repository's own is not known.
 */
int submodule_select_repo(const struct host_limits *limits, const struct submodule *submodule,
			  const char **repo, struct error *err);
