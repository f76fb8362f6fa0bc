/* Who has access to a repository on Gitea or Forgejo. */
#pragma once

#include "forge/client/forge.h"

/* The operation `find_access`. */
int gitea_find_access(struct forge *forge, struct forge_people *people, struct error *err);
