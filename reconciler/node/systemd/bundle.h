/*
 * The files that come with the program: helper programs and units. They are
 * copied into the host, so that stacks do not depend on where Paddock was built.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* Parts of the bundle. */
#define BUNDLE_HELPERS ""
#define BUNDLE_STACK_UNITS "units/stacks"
#define BUNDLE_EMBEDDED_UNITS "units/embedded"

struct bundle {
	struct bundle_file {
		char *name; /* relative to the part; in a drop-in directory, with that */
		struct buffer contents;
	} * items;
	size_t count;
};

/* Reads one part into memory from beside the running program. */
int bundle_load(const char *part, struct bundle *bundle, struct error *err);
/* Replaces, each in one step, the files that differ. Returns how many did, or -1. */
int bundle_install(const struct bundle *bundle, const char *directory, mode_t mode,
		   struct error *err);
void bundle_release(struct bundle *bundle);
