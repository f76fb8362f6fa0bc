/* A stack's published services: which ways in are open. */
#pragma once

#include "node/apply/work.h"

/* Closes each ingress that the release does not have as it stands, or with `all` every one. */
int publish_withdraw(struct work *work, bool all, struct error *err);
/* Opens those that are missing. The outdated ones must have been withdrawn. */
int publish_open(struct work *work, struct error *err);
