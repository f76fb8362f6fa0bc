/*
 * Writes the audit trail: signed commits on paddock/audit/HOST in the reconciler's own repository,
 * whose tree holds every decision. The reconciler is the only writer.
 *
 * trail_stage() collects changes to the tree. trail_commit() turns them into a commit that is still
 * only in memory. trail_flush() writes all such commits to the disk, and nothing may act on a
 * commit before that. A failed flush loses nothing, so call it again.
 */
#pragma once

#include "audit/branch.h"
#include "audit/message.h"
#include "git/commit.h"

struct trail;

/*
 * Makes the signing key if there is neither a key nor a trail yet. Refuses a trail that
 * another key signed, or that is another host's. The repository must outlive the trail.
 */
int trail_open(struct repo *repo, const char *host, const char *key_path, struct trail **out,
	       struct error *err);
void trail_free(struct trail *trail);
DEFINE_OWNED(trail)

/* Adds the path and the contents of every file in the tree, as of the last flush. */
int trail_read(struct trail *trail, struct pairs *files, struct error *err);

/* Stages a file for the next commit; NULL contents remove it. */
void trail_stage(struct trail *trail, const char *path, const char *contents);
void trail_commit(struct trail *trail, const struct trail_entry *entry);
int trail_flush(struct trail *trail, struct error *err);

/* Durably writes a commit that is signed with the trail's key but is not on the audit branch. */
int trail_sign_commit(const struct trail *trail, struct commit_draft draft, char **id,
		      struct error *err);

/* "paddock/audit/HOST". */
const char *trail_branch(const struct trail *trail);
/* The last durable commit, or NULL before the first. */
const char *trail_tip(const struct trail *trail);

/* The result of comparing the trail with the remote's copy, as last fetched or pushed. */
struct trail_comparison {
	size_t backlog; /* durable commits that it lacks */
	bool foreign;	/* it holds a commit that this host did not write */
	bool shrunk;	/* it lacks commits that it had at the last comparison */
};

int trail_compare(struct trail *trail, struct trail_comparison *comparison, struct error *err);
/* Records that this commit was pushed to the remote. */
int trail_pushed(struct trail *trail, const char *commit, struct error *err);
/*
 * Says whether a fetch is running. A fetch fails if a ref moves under it, so meanwhile
 * trail_pushed() keeps its record in memory.
 */
void trail_set_fetching(struct trail *trail, bool fetching);
