/*
 * A forge as paddock-forge sees it: a table of operations, and the state that they share.
 * Every operation blocks. No error holds a secret.
 */
#pragma once

#include "forge/client/http.h"
#include "forge/people.h"
#include "forge/table.h"
#include "model/pull.h"

/*
 * A token takes a moment to reach all of GitHub's servers. For this long after it was minted,
 * a request that is refused with it is repeated.
 */
enum { FORGE_NEW_TOKEN_MS = 6000 };

struct forge;

/* What a host says on a pull request or, without a number, about the deploy of `head`. */
struct forge_report {
	const char *host;
	unsigned number;
	const char *comment; /* Markdown, to which a hidden marker is added; NULL leaves it */
	bool if_present;     /* an existing comment is updated, but no new one is made */
	const char *head;
	const char *state; /* pending, success, failure or error; NULL leaves the status */
	const char *description, *url; /* may be NULL */
};

/* A pull request to open, from a branch of the same repository. */
struct new_pull {
	const char *branch, *base;
	const char *title, *body;
	const char *head; /* the commit that the branch must be at, or NULL */
	const char *onto; /* for a merge: the commit that the base must be at */
};

/* What each kind of forge provides. forge/table.h has a row for each. */
struct forge_operations {
	/* For forge/client/call.h, and the shared operations that are built on it. */
	const struct dialect *dialect;

	/* Fills in the forge's `token`. Callers use forge_sign_in(). */
	int (*sign_in)(struct forge *forge, struct error *err);
	/* Fills in the forge's `login`. NULL if signing in does that. */
	int (*identify)(struct forge *forge, struct error *err);

	/*
	 * Adds the open pull requests into the branches, by number. `known` is an object of numbers
	 * by key. One of those is left out only after the forge has answered for that very one.
	 *
	 * A failure that concerns one pull request does not fail the list. That one is added with
	 * PULL_HEAD_UNKNOWN if it may have a preview, and `problem` tells of the last such failure.
	 * After any other failure the list is incomplete, and must only be released.
	 */
	int (*list_pulls)(struct forge *forge, const struct strings *branches, json_t *known,
			  struct pulls *pulls, struct error *problem, struct error *err);
	/* Brings the host's one comment and its status up to date, and writes only what differs. */
	int (*report)(struct forge *forge, const struct forge_report *report, struct error *err);
	/* The commit by which a pull request was merged into one of the branches; or NULL. */
	int (*find_merge)(struct forge *forge, unsigned number, const struct strings *branches,
			  char **commit, struct error *err);
	/*
	 * Opens the pull request, unless it is open already. `moved` tells that it is, but with
	 * another head than the wanted one.
	 */
	int (*open_pull)(struct forge *forge, const struct new_pull *wanted, unsigned *number,
			 bool *moved, struct error *err);
	/*
	 * Merges by a method that the repository allows, if both branches are still where they
	 * were. `keeps_head` is false for a method that replaces the commits with new ones. A
	 * refusal that asking again will not change is FAULT_DENIED.
	 */
	int (*merge)(struct forge *forge, unsigned number, const struct new_pull *pull,
		     bool *keeps_head, struct error *err);

	/*
	 * Trades an OAuth code, and fills in the id and the login of whoever has signed in. `grant`
	 * has the fields of that request. If the forge refuses them, it sets `refusal` and
	 * succeeds.
	 */
	int (*identify_person)(struct forge *forge, const struct pairs *grant,
			       struct forge_person *person, struct error *refusal,
			       struct error *err);
	/* Raises each one's access from none to what it is. It fails rather than guess at none. */
	int (*find_access)(struct forge *forge, struct forge_people *people, struct error *err);

	/* The last two are NULL unless the forge's struct forge_access has `mints_tokens`. */

	/*
	 * Gives the caller a token for this repository alone, with exactly these permissions, such
	 * as contents=read. There must be at least one.
	 */
	int (*mint_token)(struct forge *forge, const struct pairs *permissions, char **token,
			  int64_t *expires_at, struct error *err);
	/* Succeeds too if the token has expired, or was revoked before. */
	int (*revoke_token)(struct forge *forge, const char *token, int64_t issued,
			    struct error *err);
};

/* A rate limit that has been reached. */
struct rate_limit {
	int64_t until_ms; /* on the monotonic clock */
	int64_t times;	  /* how often in a row */
};

struct forge {
	struct forge_config config;
	const char *name; /* as in struct forge_access */
	const struct forge_operations *operations;
	json_t *credential; /* read it with forge_credential() */
	bool never_pushes;
	struct http *http; /* NULL until the first call */

	/* The rest is carried from one process to the next. */
	char *token;
	int64_t renew_at, expires_at;	     /* 0 for a token that does not expire */
	char *login;			     /* the author of Paddock's comments */
	int64_t new_until_ms, next_write_ms; /* on the monotonic clock */
	/* GitHub counts the calls with an App's JWT apart from those with its tokens. */
	struct rate_limit token_limit, app_limit;
	json_t *listing; /* the cache of the last list of pull requests */
};

/* Reads the arguments that every request has (forge/protocol.h). It calls nobody yet. */
int forge_open(const json_t *arguments, struct forge **out, struct error *err);
void forge_free(struct forge *forge);
DEFINE_OWNED(forge)

/* Adds `carried` and `git` to a reply. */
void forge_add_carried(const struct forge *forge, json_t *reply);

/* The secret that the reconciler read for this request, or why it could not. The forge keeps it. */
int forge_credential(const struct forge *forge, const char **secret, struct error *err);
/* Gets Paddock's own token, or renews it if that is due. */
int forge_sign_in(struct forge *forge, struct error *err);
