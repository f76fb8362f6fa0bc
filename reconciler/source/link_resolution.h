/*
 * The last step of resolving a commit: each link is checked against its target's file, and gets
 * its port. A link depends on what that file says, and never on whether the target has a release.
 * So a stack that is refused here takes no other with it, also where two link to each other.
 */
#pragma once

#include "model/desired.h"

/*
 * `files` is path -> struct spec_file. Replaces the releases that have links, removes those whose
 * links are refused, adds the problems, and fills in `allows` and `link_ports`.
 */
void link_resolution_apply(const struct map *files, struct desired *desired);
