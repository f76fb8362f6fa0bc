/*
 * What speeds a later build up: layers, downloads and base images. DATA/build-cache holds one tree
 * for each key. A build gets a copy of it and never the tree itself, so any tree may be removed at
 * any time. Builds wrote the trees, so root only copies and measures them, by the rules of
 * base/tree.h.
 *
 * A build can do without the cache, so these functions log a failure and go on.
 */
#pragma once

#include "model/order.h"

/* What the key's tree takes on the disk, or 0 if it has none. */
int64_t build_cache_bytes(const struct order *order, const char *key);
/*
 * Fills the empty directory `to`, which only root reaches, for `owner` (0 keeps the owners).
 * Returns false, and leaves it empty, if the key has no tree.
 */
bool build_cache_restore(const struct order *order, const char *key, const char *to, uid_t owner);

struct cache_update {
	const char *key;
	const char *from;	    /* a directory to which nothing writes */
	const struct strings *only; /* paths below it; NULL for everything */
	int64_t max_bytes;	    /* a larger tree is not kept; 0 is any size */
};

/*
 * Replaces the key's tree, by way of the record's workspace. Then it removes the trees that were
 * used longest ago, until the cache is within the host's limit.
 *
 * A build adds to its tree and never cleans it. So one that has grown to several times its first
 * size is dropped, and the next build starts from nothing.
 */
void build_cache_save(const struct order *order, const struct cache_update *update);
