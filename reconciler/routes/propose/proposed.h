/*
 * What one incarnation has proposed so far. This alone makes a branch the stack's own: a commit's
 * author can be made up, and a stack's name is used again.
 *
 * It is a file of root's beside the stack's disk. So it is erased with the stack, a restore does
 * not take it back, and a fork starts without one.
 */
#pragma once

#include "base/error.h"
#include "base/strings.h"

struct proposed {
	/* What the branch may be at: the last push, and the one before it in case that failed. */
	struct strings heads;
	unsigned pull;	 /* the pull request that was last opened or updated, or 0 */
	char *pull_head; /* the commit that it was given */
};

/* It leaves `proposed` empty if there is no file. */
int proposed_read(const char *data_dir, const char *incarnation, struct proposed *proposed,
		  struct error *err);
/* Writes it durably. */
int proposed_write(const char *data_dir, const char *incarnation, const struct proposed *proposed,
		   struct error *err);
void proposed_release(struct proposed *proposed);
