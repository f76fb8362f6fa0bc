/* A service's `mounts`. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_mounts; /* struct mounts */

/* Tidies a path in an image, and refuses one that nothing can be mounted on. */
int mount_refine_target(char **path, struct error *err);
/* The NAME of an origin that is secrets/NAME; otherwise NULL. */
const char *mount_secret(const char *origin);
/* Removes those that show the secret. */
void mounts_drop_secret(struct mounts *mounts, const char *name);
