/*
 * Decides when the storage needs work that belongs to no stack, and has a worker do it: removing
 * the copies that no fork or backup needs any more, and keeping the pool's headroom.
 */
#pragma once

#include "ledger/ledger.h"
#include "loop/loop.h"
#include "node/node.h"

/* All of the arguments must outlive it. */
struct upkeep *upkeep_new(struct loop *loop, const char *data_dir, const struct ledger *ledger,
			  const struct node *node);
void upkeep_free(struct upkeep *upkeep);
/* Call it after the ledger has been flushed. */
void upkeep_pass(struct upkeep *upkeep);

/* The id for a new copy, for the caller to free. The copy stays until upkeep_release_copy(). */
char *upkeep_hold_copy(struct upkeep *upkeep);
/* From now on it stays only while a request or a record names it. Takes NULL. */
void upkeep_release_copy(struct upkeep *upkeep, const char *id);
