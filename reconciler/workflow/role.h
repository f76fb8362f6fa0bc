/*
 * A persona's command and prompt as they are run: in a checkout of the run's branch, but with
 * the programs, the scripts and the prompt that they name taken from the main branch.
 */
#pragma once

#include "git/repo.h"
#include "spec/workflow/workflow.h"

struct role {
	struct strings argv;
	char *prompt;	      /* or NULL */
	struct strings files; /* each path of the repository that could change what they mean */
};

/* `copy` is where the files of `basis` will be. One that must be there and is not is FAULT_INPUT.
 */
int role_read(struct repo *repo, const char *basis, const struct persona *persona, const char *copy,
	      struct role *role, struct error *err);
void role_release(struct role *role);
