/* Fetches the Git LFS objects that a release's sources need and the store lacks. */
#pragma once

#include "node/prepare/work.h"

/*
 * Call it before the host is entered, since git needs root's keys and configuration. Nothing of the
 * stack has been touched by then, so after a failure the old release runs on.
 */
int lfs_objects_fetch(struct work *work, struct error *err);
