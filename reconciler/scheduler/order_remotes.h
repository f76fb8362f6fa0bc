/* Tells an executor where the Git LFS objects of a release come from. */
#pragma once

#include "ledger/setup.h"
#include "model/order.h"

/* The value for the order's `remotes`: only the repositories that its release reads; or NULL. */
json_t *order_remotes(const struct setup *setup, const struct order *order);
/* What the executor's deadline allows for fetching from them. */
int64_t order_remotes_deadline_s(const struct order *order);
