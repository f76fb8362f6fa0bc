/* The names of a host's audit branch, and of the author of its commits. */
#pragma once

#define TRAIL_BRANCH_PREFIX "paddock/audit/"
#define TRAIL_REFS "refs/heads/" TRAIL_BRANCH_PREFIX
/* Followed by the host: the address in its commits, and its name as an allowed signer. */
#define TRAIL_ADDRESS_PREFIX "paddock@"
/*
 * Followed by a commit's id: the refs that keep the commits which records name from being pruned.
 */
#define TRAIL_PINS "refs/paddock/pins/"
