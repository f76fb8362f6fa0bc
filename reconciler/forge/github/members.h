/* Who has access to a repository on GitHub. */
#pragma once

#include "forge/client/forge.h"

/* The operation `find_access`. The App needs only its permission "metadata". */
int github_find_access(struct forge *forge, struct forge_people *people, struct error *err);
