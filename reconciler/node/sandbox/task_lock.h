/*
 * Tasks have no units, so a file in the sandbox's directory coordinates them with the end of their
 * stack. Whoever runs a task holds a shared lock on it. Whoever stops the stack removes the file,
 * which keeps new tasks out and tells the others why they end, and then waits for the lock.
 * node/stopping/stop_stack.sh does the same.
 *
 * A task also claims, by name, what it needs to outlast an update. A claim is a lock on one byte of
 * that file, so it ends with its holder, however that ends.
 */
#pragma once

#include "node/systemd/host.h"

/* Makes the file, so that tasks can start. Enter the host first. */
int task_lock_open(const char *stack, struct error *err);
/* Removes it. Returns a descriptor for task_lock_is_free(), or -1 if there was none. */
int task_lock_close(const struct host *host, const char *stack);
/* True if no task has the lock. */
bool task_lock_is_free(int lock);

/* Returns a descriptor that holds the shared lock, or -1 if the stack takes no tasks. */
int task_lock_take(const struct host *host, const char *stack);
bool task_lock_was_closed(int lock);

/* Returns -1 with errno set on failure. */
int task_lock_claim(int lock, const char *name);
/* Also true if that cannot be told. */
bool task_lock_is_claimed(const struct host *host, const char *stack, const char *name);
