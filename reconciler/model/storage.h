/* What the reconciler knows about the two kinds of storage. node/storage/ has them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define STORAGE_NAME_FILES "files"
#define STORAGE_NAME_POOL "pool"

/* What each kind lacks, as `status` and `doctor` say it. */
#define STORAGE_ADVICE_ON_FILES \
	"in a pool, clones, checkpoints and forks would be instant and share their data; on Linux " \
	"6.7 or later, set 'storage: {pool: SIZE}' in the host's file"
#define STORAGE_ADVICE_ON_POOL \
	"plain files would make a database's writes somewhat faster, but every clone, checkpoint " \
	"and fork would copy data"

/* In bytes. */
struct pool_space {
	int64_t size, free;
	int64_t headroom; /* what temporary stacks must leave free */
};

/* Fails, with a hint, unless the host `has_pool`. */
int storage_require_pool(bool has_pool, struct error *err);
