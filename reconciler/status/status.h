/* The status of the host and its stacks, as `status --json` and the API give it. */
#pragma once

#include "status/sources.h"

/* With a name, `stacks` holds that one alone, if it exists. */
json_t *status_report(const struct status_sources *sources, const char *stack);
/* The whole status without each stack's `capacity` and `storage`, which take long to read. */
json_t *status_without_use(const struct status_sources *sources);
/* One item of its `stacks`, or NULL. */
json_t *status_stack(const struct status_sources *sources, const char *name);
/* Fails unless the stack is recorded or declared. */
int status_check_name(const struct status_sources *sources, const char *stack, struct error *err);
/* Git could not be read, or holds an invalid spec. */
bool status_has_git_errors(const struct status_sources *sources);
