/*
 * A persona's command and prompt as they are run: in a checkout of the run's branch, but with
 * the programs, the scripts and the prompt that they name taken from the main branch.
 */
#pragma once

#include "git/repo.h"
#include "spec/workflow/workflow.h"

struct persona_command {
	struct strings argv;
	char *prompt;	      /* or NULL */
	struct strings files; /* each path of the repository that could change what is run */
};

/* `main_path` is where the files of `basis` will be. A needed one that is absent is FAULT_INPUT. */
int persona_command_read(struct repo *repo, const char *basis, const struct persona *persona,
			 const char *main_path, struct persona_command *command, struct error *err);
void persona_command_release(struct persona_command *command);
