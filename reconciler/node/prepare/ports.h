/* A stack's published services: which ways in are open. */
#pragma once

#include "node/prepare/work.h"

/* Closes each ingress that the release does not have as it stands, or with `all` every one. */
int ports_close(struct work *work, bool all, struct error *err);
/* Opens those that are missing. The outdated ones must have been withdrawn. */
int ports_open(struct work *work, struct error *err);
