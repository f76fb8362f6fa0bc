/*
 * The kind of storage that keeps disks in the btrfs pool. pool_disk.h has its disks. A copy of one
 * is a snapshot, whose cost does not depend on how much the disk holds.
 */
#pragma once

#include "node/storage/storage_kind.h"

extern const struct storage_kind pool_storage;
