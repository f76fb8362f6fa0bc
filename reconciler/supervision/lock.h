/*
 * Shared locks that say "this is in use". Nobody takes them exclusively, so taking one never waits.
 * A lock ends when its descriptor is closed, and so also when its holder dies.
 *
 * One side takes the lock, and then reads whether it may go on. The other side writes that it may
 * not, and then looks for locks. In that order, at least one of them sees the other.
 */
#pragma once

#include <stdbool.h>

void lock_take(int fd);
void lock_drop(int fd);
/* True if the file has a lock that was taken through another descriptor. */
bool lock_is_held(int fd);
