/* Finds the Dockerfiles that a spec names and a checkout lacks. */
#pragma once

#include "model/desired.h"
#include "source/spec_file.h"

/*
 * Adds a warning for each, like warnings_find(). It is no error, since the file may be in a
 * submodule that is not checked out. `top` is where the paths of sources start.
 */
void dockerfile_warnings_find(const struct spec_file *file, const struct desired *desired,
			      const char *top, struct problems *warnings);
