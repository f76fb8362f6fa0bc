/*
 * The simple quotas of btrfs, which Linux has from 6.7. Data counts against the subvolume that
 * wrote it, for as long as any snapshot holds it, and also after that subvolume is deleted.
 *
 * Each subvolume has a quota group of level 0. A group of a higher level counts its members, which
 * are of lower levels, and any group can have a limit. libbtrfsutil has no calls for this.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* An open btrfs file system. */
struct quotas {
	int directory;
	char *sysfs; /* its directory below /sys/fs/btrfs */
};

#define QUOTAS_CLOSED \
	{ \
		.directory = -1 \
	}

/* Loads the btrfs module, if the caller may. */
bool quotas_are_supported(void);

/* `path` is any directory of the file system. */
int quotas_open(const char *path, struct quotas *quotas, struct error *err);
void quotas_release(struct quotas *quotas);
/* The other kind of quotas is switched on, whose cost grows with each snapshot. */
bool quotas_are_full(const struct quotas *quotas);
/* Succeeds if they are on already. */
int quotas_enable(const struct quotas *quotas, struct error *err);

/* The id of a group. The number has 48 bits; at level 0 it is the subvolume's id. */
uint64_t quota_group(unsigned level, uint64_t number);
bool quota_group_exists(const struct quotas *quotas, uint64_t group);
/* These three give bytes, or -1 for an unknown group. They do not block. */
int64_t quota_group_written(const struct quotas *quotas, uint64_t group);
int64_t quota_group_used(const struct quotas *quotas, uint64_t group);	/* also unwritten data */
int64_t quota_group_limit(const struct quotas *quotas, uint64_t group); /* 0 for none */

/* These succeed if things are that way already. */
int quota_group_create(const struct quotas *quotas, uint64_t group, struct error *err);
int quota_group_set_member(const struct quotas *quotas, uint64_t group, uint64_t member, bool is_in,
			   struct error *err);
/* Sets the limit, or with 0 none, and reads it back. */
int quota_group_set_limit(const struct quotas *quotas, uint64_t group, int64_t bytes,
			  struct error *err);
/* Returns whether the group is gone. The kernel keeps one that has members or counts any data. */
bool quota_group_remove(const struct quotas *quotas, uint64_t group);
/* Removes the groups of deleted subvolumes whose data is gone too. */
int quotas_drop_stale_groups(const struct quotas *quotas, struct error *err);
