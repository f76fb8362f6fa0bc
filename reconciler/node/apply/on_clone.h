/* A child's `on_clone`: a job that runs once in its life, with only its stores up. */
#pragma once

#include "node/prepare/work.h"

/* Returns the job as a service, under a name that no spec can use. It points into the record. */
struct service on_clone_job(const struct record *record);
/* Tells whether the stack has an `on_clone` that has yet to succeed. */
int on_clone_is_pending(struct work *work, bool *pending, struct error *err);
/*
 * True if the service may run before the job: it is a store, and comes after nothing but such
 * stores.
 */
bool on_clone_lets_run(const struct stack *spec, const struct service *service);
