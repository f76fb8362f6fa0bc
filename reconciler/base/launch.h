/*
 * The launch file, which tells the launcher (helpers/launch/) what command to run in a sandbox. The
 * file is a sequence of strings that each end in NUL, so no text from a spec is ever quoted or
 * expanded on the way.
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/strings.h"

/* Directories inside a sandbox: Paddock's helper programs, and the launch file of each unit. */
#define LAUNCH_HELPERS "/.paddock"
#define LAUNCH_FILES "/run/paddock/launch"
/*
 * A file of root's, present only in a temporary stack, that holds its expiry in seconds since 1970.
 */
#define LAUNCH_EXPIRY "/run/paddock-expiry-1"
/*
 * Where a service with an image finds the stack's read-only root, since its own root is writable.
 */
#define LAUNCH_SKELETON "/run/.paddock"
/* This variable is set in the launcher's own environment if the command is a readiness probe. */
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
