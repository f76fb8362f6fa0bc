/* Reads the target of a request, which is /GATEWAY and then what follows the gateway's URL. */
#pragma once

#include "base/error.h"

struct target {
	char *gateway;
	char *rest; /* as the client wrote it: empty, or starting with '/' or '?' */
};

/*
 * Refuses a target that any server might take to lead out of the gateway's URL. No error quotes
 * it. Release the target even on failure.
 */
int target_parse(const char *text, struct target *target, struct error *err);
void target_release(struct target *target);
