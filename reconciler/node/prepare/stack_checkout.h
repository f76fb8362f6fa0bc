/* Gives a stack the checkout that it was requested with; see model/checkout.h. */
#pragma once

#include "node/prepare/work.h"

/*
 * Makes the checkout unless it is there, or a build has yet to pass. It appears atomically, and
 * Paddock never changes it afterwards. The sandbox must be prepared, since git runs in it.
 */
int stack_checkout_provide(struct work *work, struct error *err);
