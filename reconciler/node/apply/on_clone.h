/* A child's `on_clone`: a job that runs once in its life, with only its stores up. */
#pragma once

#include "node/prepare/work.h"

/* The job, as a service that no spec can name. It borrows from the record. */
struct service on_clone_job(const struct record *record);
/* Tells whether the stack has an `on_clone` that has yet to succeed. */
int on_clone_is_owed(struct work *work, bool *owed, struct error *err);
/* True of what may run before it: a store that waits for nothing but such stores. */
bool on_clone_admits(const struct stack *spec, const struct service *service);
