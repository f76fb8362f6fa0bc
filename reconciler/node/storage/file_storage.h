/*
 * The kind of storage that works on any file system. file_disk.h has its disks. Each copy takes
 * time and room for all of its files, except where the file system has reflinks.
 */
#pragma once

#include "node/storage/storage_kind.h"

extern const struct storage_kind file_storage;
