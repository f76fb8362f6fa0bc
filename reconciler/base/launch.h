/*
 * What the launcher is to run. It travels in a file, as words that each end in
 * NUL, so no text of a spec is ever quoted or expanded on the way.
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/strings.h"

/* Inside a sandbox: Paddock's helper programs, and a launch file for each unit. */
#define LAUNCH_HELPERS "/.paddock"
#define LAUNCH_FILES "/run/paddock/launch"
/* Root's, and only in a temporary stack: when it ends, in seconds since 1970. */
#define LAUNCH_EXPIRY "/run/paddock-expiry-1"
/* Only in an image, whose own root is writable: where the stack's read-only one is. */
#define LAUNCH_SKELETON "/run/.paddock"
/* In the launcher's own environment, if the command is a readiness probe. */
#define LAUNCH_PROBE "PADDOCK_PROBE"

struct launch {
	uint64_t host_network; /* the inode of the network namespace that it must not run in */
	char *directory;
	struct strings argv;
	struct strings env; /* NAME=value; the whole environment */
};

void launch_encode(const struct launch *launch, struct buffer *into);
int launch_decode(const char *bytes, size_t size, struct launch *launch, struct error *err);
void launch_release(struct launch *launch);
