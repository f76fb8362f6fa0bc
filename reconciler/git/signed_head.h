/*
 * Checks, with stock git and ssh-keygen, that a commit or a tag has an SSH signature by one of the
 * allowed signers. These functions only prepare the command and explain its result.
 */
#pragma once

#include "base/process.h"

enum signed_kind { SIGNED_COMMIT, SIGNED_TAG };

/* `object` is an id. With SIGNED_COMMIT, a tag stands for the commit that it names. */
void signed_head_command(const char *mirror, const char *allowed_signers, enum signed_kind kind,
			 const char *object, struct process *command);
/*
 * Why that command failed, as the end of a sentence about the head, for the caller to free. NULL if
 * there is no SSH signature to judge.
 */
char *signed_head_explain(const char *allowed_signers, const char *stderr_text);
