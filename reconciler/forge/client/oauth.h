/* The server's half of OAuth's flow with a code, which is the same for GitHub and Gitea. */
#pragma once

#include "forge/client/forge.h"

/* The operation `identify_person`. */
int oauth_identify_person(struct forge *forge, const struct pairs *grant,
			  struct forge_person *person, struct error *refusal, struct error *err);
