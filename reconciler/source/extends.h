/* Resolves `template` and `extends`, right after the spec files of a commit have been read. */
#pragma once

#include "source/spec_file.h"

/*
 * Replaces each file that has layers by one that has none: its templates are gone, and each stack
 * with `extends` is a whole document. The file keeps its replacement, and gives the same one again
 * for as long as the files that it extends stay the same.
 */
void extends_apply(struct spec_files *files);
