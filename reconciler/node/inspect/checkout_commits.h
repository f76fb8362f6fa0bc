/*
 * Takes the commits of a stack's checkout into a quarantine, from which `propose` pushes them. Git
 * runs on the checkout only inside the sandbox, and what it gives is checked as git/bundle.h says.
 */
#pragma once

#include "base/json.h"

/*
 * The handler of paddock-node. Takes {data_dir, record, main, quarantine}, where `main` is the main
 * branch's commit, and gives {head, commits, uncommitted, uncommittable}. The last two are the
 * stack's own counts: of the paths that `git status` lists, and of the LFS files and submodules
 * that have changed. Commits that cannot be proposed are FAULT_INPUT. It returns in a fork, and the
 * caller removes the quarantine.
 */
int checkout_commits_handle(const json_t *arguments, json_t **result, struct error *err);
