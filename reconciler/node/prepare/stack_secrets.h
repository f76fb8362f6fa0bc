/* Getting a stack's secrets and its JWT root into its sandbox. */
#pragma once

#include "node/prepare/work.h"

/* Reads or decrypts the secrets that the order needs. Call it before entering the host. */
int stack_secrets_fetch(struct work *work, struct error *err);
/* Makes the secrets that are missing, and puts all of them where the stack finds them. */
int stack_secrets_provide(struct work *work, struct error *err);
