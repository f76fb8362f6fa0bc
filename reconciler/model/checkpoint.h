/*
 * What a record says about checkpoints: copies of a stack's files at one instant, to which it can
 * go back. node/checkpoint/ keeps the files, under each checkpoint's id.
 */
#pragma once

#include "model/snapshot.h"

struct checkpoint {
	char *id; /* hexadecimal; NULL for none */
	char *name;
	int64_t taken_at;
	char *revision; /* of the release that ran on the data */
	bool automatic; /* Paddock took it by itself, so `checkpoints.keep` applies */
	char *update;	/* the digest of the release before whose update it was taken, or NULL */
	struct clone clone; /* the parent's snapshot that a child's files rest on */
};

struct checkpoints {
	struct checkpoint *items; /* oldest first */
	size_t count;

	/* The one that the update under way takes. It joins the list once it is known to exist. */
	struct checkpoint before_update;
	/*
	 * The id of the files that a restore, a reset or a fork has chosen for the stack, or NULL.
	 * The next start puts them in place, and the id stays until the stack is ready on them.
	 */
	char *replacement;
	/* The snapshot that a reset under way starts from, which its parent must keep meanwhile. */
	struct clone reset_to;
};

/* What a fork starts from. */
struct fork_source {
	char *copy;	     /* the id of a copy of its origin's files; NULL if it is no fork */
	struct clone clone;  /* its origin's */
	struct pairs images; /* its origin's pins */
};

void checkpoint_copy(struct checkpoint *copy, const struct checkpoint *checkpoint);
void checkpoint_release(struct checkpoint *checkpoint);
/* Refuses a name that a user may not give. */
int checkpoint_check_name(const char *name, struct error *err);

/* Both return NULL if there is none. */
const struct checkpoint *checkpoints_named(const struct checkpoints *checkpoints, const char *name);
const struct checkpoint *checkpoints_find(const struct checkpoints *checkpoints, const char *id);
/* The stem, or the stem with a number if that name is taken. The caller frees it. */
char *checkpoints_unused_name(const struct checkpoints *checkpoints, const char *stem);
/* Adds a copy, unless that id is there already. */
void checkpoints_add(struct checkpoints *checkpoints, const struct checkpoint *checkpoint);
void checkpoints_remove(struct checkpoints *checkpoints, const char *id);
/* Adds the ids of the automatic ones but the newest `keep`. */
void checkpoints_list_surplus(const struct checkpoints *checkpoints, unsigned keep,
			      struct strings *ids);
/* True if the stack can go back to files that rest on the parent's snapshot of that id. */
bool checkpoints_need_snapshot(const struct checkpoints *checkpoints, const char *snapshot);
/* As the API shows them: a list of {name, taken_at, revision, automatic}. */
json_t *checkpoints_report(const struct checkpoints *checkpoints);
void checkpoints_release(struct checkpoints *checkpoints);

void fork_source_copy(struct fork_source *copy, const struct fork_source *source);
void fork_source_release(struct fork_source *source);

extern const struct codec codec_checkpoint;
extern const struct codec codec_checkpoints;
extern const struct codec codec_fork_source;
