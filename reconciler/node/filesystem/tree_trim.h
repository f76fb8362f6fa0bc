/* Cutting a tree down to some of its paths, by the rules of base/tree.h. */
#pragma once

#include "base/error.h"
#include "base/strings.h"

/*
 * Removes all but the `kept` paths, which are relative to `top`, and the directories that lead to
 * them. Nothing else may write to the tree. `removed` is set if anything was.
 */
int tree_trim(const char *top, const struct strings *kept, bool *removed, struct error *err);
