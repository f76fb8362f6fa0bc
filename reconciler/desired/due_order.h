/*
 * Which pull request or request a reader takes next.
 *
 * The planner gives room only to stacks that are in the desired state, and replies join that one by
 * one. So those that wait for room are read in the order of their queue, and none is overtaken.
 */
#pragma once

#include "ledger/ledger.h"

/* `due` is by an origin's key. Returns its value for the stack that is first in line, or NULL. */
void *due_order_first_waiting(const struct ledger *ledger, const struct map *due);
