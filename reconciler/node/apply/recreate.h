/* `paddock recreate`: lets a stack go on without data that is lost. */
#pragma once

#include "node/prepare/work.h"

/* Stops the stack and accepts the loss of what is missing, which the next start then makes anew. */
int recreate_stack(struct work *work, struct error *err);
