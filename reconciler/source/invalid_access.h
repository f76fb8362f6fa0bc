/* A mistake elsewhere in a spec must not keep its `access: team` from taking effect. */
#pragma once

#include "model/desired.h"

/* Fills `invalid_team_stacks`, once the releases are final. `files` is path -> struct spec_file. */
void invalid_access_find(const struct map *files, struct desired *desired);
