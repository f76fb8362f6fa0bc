/*
 * Stores the leases of GitHub tokens, each in a file that only root can read. They are kept apart
 * from the stack's data, because a token that outlasts its stack must still be revoked.
 */
#pragma once

#include "model/lease.h"

/* Returns once the lease is durable. */
int lease_save(const char *data_dir, const struct lease *lease, struct error *err);
int lease_remove(const char *data_dir, const struct lease *lease, struct error *err);
/* Adds them all. If one cannot be read that is an error, but the others are still added. */
int leases_load(const char *data_dir, struct leases *leases, struct error *err);
