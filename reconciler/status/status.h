/* The status of the host and its stacks, as `status --json` and the API give it. */
#pragma once

#include "daemon/daemon.h"

/* With a name, `stacks` holds that one alone, if it exists. */
json_t *report_status(const struct daemon *daemon, const char *stack);

/* Fails unless the stack is recorded or declared. */
int report_check_name(const struct daemon *daemon, const char *stack, struct error *err);
/* Git could not be read, or holds an invalid spec. */
bool report_has_errors(const struct daemon *daemon);
