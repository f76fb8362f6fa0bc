/*
 * The pool is the directory DATA/pool on btrfs. That is a file system of its own, in the file
 * DATA/pool.btrfs, or else the one that the data directory is on. It has a directory for each
 * incarnation whose disk is in it (see pool_disk.h), and one for copies.
 *
 * `data_dir` must lead into the manager's mount namespace, where the pool is mounted.
 */
#pragma once

#include "model/storage.h"
#include "node/filesystem/quota.h"
#include "spec/host/storage_config.h"

#define POOL_MKFS "/sbin/mkfs.btrfs"

/* Says whether new stacks are to be in the pool. Refuses a pool that the machine cannot have. */
int pool_choose(const char *data_dir, const struct storage_config *config, bool *chosen,
		struct error *err);
/*
 * Then makes the pool or enlarges it, as `config` asks, and opens it. Stacks may be running in it.
 * It takes `chosen` back if the pool's file is lost.
 */
int pool_set_up(const char *data_dir, const struct storage_config *config, bool *chosen,
		struct error *err);

/* Mounts the pool's file, if there is one. */
int pool_mount(const char *data_dir, struct error *err);
/* True if there is such a file, and it is not mounted. */
bool pool_is_closed(const char *data_dir);
/*
 * Mounts a pool that has become read-only again. That works once no stack runs in it, so this
 * unmounts all of their disks, which gets each stack repaired.
 */
int pool_repair(const char *data_dir, struct error *err);
int pool_unmount(const char *data_dir, struct error *err);

/* Returns false if there is no open pool. It does not block. */
bool pool_measure(const char *data_dir, struct pool_space *space);
/* Opens the pool's quotas, and gives the group that all temporary stacks are in. */
int pool_open_quotas(const char *data_dir, struct quotas *quotas, uint64_t *temporary,
		     struct error *err);
/* Limits that group to what is free now, less the headroom. Repeat it as lasting stacks grow. */
int pool_keep_headroom(const char *data_dir, struct error *err);
