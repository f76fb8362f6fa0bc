/* What valid specs say that their authors probably did not mean. A warning refuses nothing. */
#pragma once

#include "model/desired.h"
#include "source/spec_file.h"

/* Adds the warnings about one file. `desired` is what it and the files around it resolved to. */
void warnings_find(const struct spec_file *file, const struct desired *desired,
		   struct problems *warnings);
