/*
 * The repository that Paddock follows, reached through stock git. These
 * functions only prepare commands; the reconciler runs them without waiting.
 *
 * A remote branch B is mirrored at refs/remotes/origin/B. For a local repository
 * that another user owns, the serving git (upload-pack or receive-pack) runs as that user, so root
 * never runs its hooks, obeys its configuration or leaves files in it.
 */
#pragma once

#include "base/error.h"
#include "base/process.h"

#define REMOTE_REFS "refs/remotes/origin/"

enum {
	REMOTE_RETRIES = 6,
	REMOTE_RETRY_MS = 1000,
	/* The first fetch brings the whole history. A later one that takes long has hung. */
	REMOTE_FIRST_FETCH_MS = 30 * 60 * 1000,
	REMOTE_FETCH_MS = 2 * 60 * 1000,
};

struct remote {
	char *url;	 /* as git gets it: no password, and a local path is absolute */
	char *shown_url; /* without credentials: the only form to print or record */
	char *mirror;	 /* the path of the reconciler's own repository */
	bool local;
	char *user, *password; /* from an HTTP URL, or NULL; git gets them in its environment */
	unsigned retries_left; /* for a new password, which the server may not know yet */
};

int remote_init(struct remote *remote, const char *url, const char *mirror, struct error *err);
void remote_release(struct remote *remote);
bool remote_is_http(const struct remote *remote);
/* Replaces the credentials of an HTTP remote. Any other kind has its own, and ignores these. */
void remote_set_credentials(struct remote *remote, const char *user, const char *password);

/* Begins any other command on the mirror, free of root's own hooks and environment. */
void remote_mirror_command(const char *mirror, struct process *command);
/* The same, with the credentials for the remote. */
void remote_begin_command(const struct remote *remote, struct process *command);

/* Asks which branch is the remote's default; remote_parse_head() reads the output. */
void remote_head_command(const struct remote *remote, struct process *command);
int remote_parse_head(const char *output, char **branch, struct error *err);
/* Asks where a branch is. The second gives the commit, for the caller to free, or NULL for none. */
void remote_branch_command(const struct remote *remote, const char *branch,
			   struct process *command);
char *remote_parse_branch(const char *output, const char *branch);

/*
 * Mirrors `branch`, whose absence is a failure, and the `optional` branches,
 * which may end in "*" and whose mirrors go when they do.
 *
 * To find what both sides have, git reads every commit that is newer than the last few of
 * each local ref, and the audit trail can have thousands of those. A fetch that has no use for
 * the trail says so with `narrow`.
 */
void remote_fetch_command(const struct remote *remote, const char *branch,
			  const struct strings *optional, bool narrow, struct process *command);
/* For one of the host's `repos`: mirrors every branch and tag under its own name. */
void remote_fetch_all_command(const struct remote *remote, struct process *command);
/* Whether a fetch that wrote this to its standard error has changed a ref. */
bool remote_fetch_moved_refs(const char *stderr_text);
/* Has either fetch also bring a pull request's head, if there is one, to BELOW/NUMBER. */
void remote_fetch_pull(struct process *fetch, unsigned number, const char *below);
/* Pushes a commit to a branch, never by force. */
void remote_push_command(const struct remote *remote, const char *commit, const char *branch,
			 struct process *command);
/* Pushes by force, but only while the branch is at `expected` or, with NULL, does not exist. */
void remote_replace_command(const struct remote *remote, const char *commit, const char *branch,
			    const char *expected, struct process *command);
/*
 * Packs the mirror's loose objects and merges its small packs. It drops no object and
 * touches no ref, so it may run beside anything. Worth doing every few hundred commits.
 */
void remote_pack_command(const struct remote *remote, struct process *command);
