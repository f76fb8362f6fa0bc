/* A stack's secrets and its JWT root. */
#pragma once

#include "node/apply/work.h"

/* Reads the host's secrets that the order needs. Call it before entering the host. */
int secrets_fetch(struct work *work, struct error *err);
/* Makes the secrets that are missing, and puts all of them where the stack finds them. */
int secrets_provide(struct work *work, struct error *err);
