/*
 * The quick way to merge two commits that changed different files. It reads only the directories
 * that both changed. Private to this folder.
 */
#pragma once

#include "git/library.h"

/*
 * Writes the merged tree, and sets `merged`. It clears `merged` where only a full merge can tell
 * the result: if both sides touched one path, or the commits do not have exactly one merge base.
 */
int disjoint_merge(struct repo *repo, const git_commit *ours, const git_commit *theirs,
		   git_oid *tree, bool *merged, struct error *err);
