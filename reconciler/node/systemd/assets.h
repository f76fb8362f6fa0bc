/*
 * The files that are shipped with Paddock for use in the host: helper programs and unit templates.
 * They are copied into the host, so that running stacks do not depend on where Paddock is
 * installed.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* The sets of assets, as directories below libexec. */
#define ASSETS_HELPERS ""
#define ASSETS_STACK_UNITS "units/stacks"
#define ASSETS_EMBEDDED_UNITS "units/embedded"

struct assets {
	struct asset {
		char *name; /* relative to its set, with any drop-in directory */
		struct buffer contents;
	} * items;
	size_t count;
};

/* Reads one set into memory. */
int assets_load(const char *part, struct assets *assets, struct error *err);
/* Writes the files that are absent or differ, each atomically. Returns how many, or -1. */
int assets_install(const struct assets *assets, const char *directory, mode_t mode,
		   struct error *err);
void assets_release(struct assets *assets);
