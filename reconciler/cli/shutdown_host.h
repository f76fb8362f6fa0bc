/* Stopping a whole host, from outside the reconciler and whether or not that is running. */
#pragma once

#include "base/error.h"

/*
 * Ends the reconciler, takes its place as the trail's writer, stops every stack, and records that.
 * A trail that cannot be written does not prevent the stop.
 */
int shutdown_host(const char *data_dir, const char *actor, struct error *err);
