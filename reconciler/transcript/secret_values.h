/*
 * Finds the values of the secrets that a stack has now, so that they can be masked. Those of its
 * gateways are left out: the stack never has them, and a mask would confirm a guess at one.
 */
#pragma once

#include "model/record.h"
#include "transcript/masks.h"

/* A value that cannot be read is skipped, since an executor may be replacing its file. */
void secret_values_mask(const char *data_dir, const struct record *record, struct masks *masks);
