/* Parses .gitmodules. libgit2 can read that format only from a file on the disk. */
#pragma once

#include "base/map.h"

/* Adds path -> URL for each submodule that has both. A line that makes no sense is skipped. */
void gitmodules_parse(const char *text, struct pairs *urls);
