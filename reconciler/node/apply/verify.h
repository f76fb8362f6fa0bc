/* A stack's `verify` checks. */
#pragma once

#include "node/prepare/work.h"

/* Runs every check and fills outcome->checks. The error is that of the first to fail. */
int verify_run(struct work *work, struct error *err);
/* "verify passed (health, queue)", for the caller to free. */
char *verify_summary(const struct work *work);
