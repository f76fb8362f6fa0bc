/* What records say about snapshots: those that a parent keeps, and the one a child began from. */
#pragma once

#include <sys/types.h>

#include "model/terms.h"

/* A new child starts from a snapshot up to this old; after that another is taken. */
enum { SNAPSHOT_FRESH_S = 15 * 60 };

struct snapshots {
	struct snapshot {
		char *id; /* hexadecimal */
		int64_t taken_at;
		struct state_choice state;
	} * items; /* oldest first */
	size_t count;

	/* About failures to take one, since the last success. */
	char *failure;
	unsigned failures;
	int64_t retry_at;
};

/* Where a child's /state came from. */
struct clone {
	char *snapshot;	   /* NULL if it began empty */
	char *incarnation; /* the parent's, whose directory holds the snapshot */
	uid_t uid;	   /* the parent's, which owns the snapshot's files */
	int64_t taken_at;
	struct state_choice state; /* what the snapshot holds; empty if that was not recorded */
};

void snapshots_add(struct snapshots *snapshots, const char *id, int64_t taken_at,
		   const struct state_choice *state);
void snapshots_remove(struct snapshots *snapshots, const char *id);
/* The newest, if it holds exactly that state and is fresh; or NULL. */
const struct snapshot *snapshots_fresh(const struct snapshots *snapshots,
				       const struct state_choice *state, int64_t now);
/* Marks them all so that no new child starts from one. */
void snapshots_retire(struct snapshots *snapshots);
void snapshots_release(struct snapshots *snapshots);

void clone_copy(struct clone *copy, const struct clone *clone);
void clone_release(struct clone *clone);

extern const struct codec codec_snapshots;
extern const struct codec codec_clone;
