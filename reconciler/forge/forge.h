/*
 * The forge that keeps the repository: GitHub, or Gitea and Forgejo. Every call
 * blocks, so the daemon makes none itself. No error holds a secret.
 */
#pragma once

#include "base/json.h"
#include "model/pull.h"

/*
 * A token takes a moment to reach all of GitHub's servers. For this long after it was minted,
 * a refusal of it is tried again.
 */
enum { FORGE_NEW_TOKEN_MS = 6000 };

struct forge;

/*
 * Takes forge_config_to_json() and the repository's URL, and sends no request.
 * `memory` is NULL, or what forge_memory() gave an earlier process.
 */
int forge_open(const json_t *config, const char *repo, const json_t *memory, struct forge **out,
	       struct error *err);
void forge_free(struct forge *forge);
DEFINE_OWNED(forge)

/* Tokens, cached pages and rate limits, for the caller to release and never to write down. */
json_t *forge_memory(const struct forge *forge);

/* Gets Paddock's own token, or renews it if that is due. The other calls do so themselves. */
int forge_sign_in(struct forge *forge, struct error *err);
/*
 * {user, password, minted} for git over HTTP, for the caller; NULL while no valid token is held.
 * `minted` is false for a token from a file.
 */
json_t *forge_git_credentials(const struct forge *forge);

/*
 * Adds the open pull requests into the branch, by number. `known` is an object of numbers by
 * key, each left out only after the forge has answered for that very one.
 *
 * A failure that concerns one pull request does not fail the list. That one is added with
 * PULL_HEAD_UNKNOWN if it may have a preview, and `problem` tells of the last such failure.
 * After any other failure the list is incomplete, and only fit to be released.
 */
int forge_list_pulls(struct forge *forge, const char *branch, json_t *known, struct pulls *pulls,
		     struct error *problem, struct error *err);

struct forge_report {
	const char *host;
	unsigned number;
	const char *comment; /* Markdown, to which a hidden marker is added; NULL leaves it */
	bool if_present;     /* a comment that is not there is not made */
	const char *head;
	const char *state; /* pending, success, failure or error; NULL leaves the status */
	const char *description, *url; /* may be NULL */
};

/* Brings the host's one comment and its status up to date, and writes only what differs. */
int forge_report(struct forge *forge, const struct forge_report *report, struct error *err);

struct forge_offer {
	const char *branch, *base;
	const char *title, *body;
	const char *head; /* that the branch must be at, or NULL */
};

/*
 * Opens a pull request from a branch of this repository, unless one is open already.
 * `moved` tells that one is, with another head than the offer names.
 */
int forge_offer(struct forge *forge, const struct forge_offer *offer, unsigned *number, bool *moved,
		struct error *err);
/*
 * Merges it by a method that the repository allows, and only if its head is still that very
 * commit. `keeps_head` is false for a method that makes new commits in its place. A refusal that
 * asking again will not change is FAULT_DENIED.
 */
int forge_merge(struct forge *forge, unsigned number, const char *head, bool *keeps_head,
		struct error *err);

/*
 * Makes a token for this repository alone, for the caller to free, with exactly these
 * permissions, such as contents=read. There must be at least one. Only GitHub can.
 * What the App was not granted is FAULT_DENIED. It waits a moment for GitHub to accept the token.
 */
int forge_mint_token(struct forge *forge, const struct pairs *permissions, char **token,
		     int64_t *expires_at, struct error *err);
/* Succeeds too if the token has expired, or was revoked before. */
int forge_revoke_issued_token(struct forge *forge, const char *token, int64_t issued,
			      struct error *err);
/* The same for a token that this process has just minted. */
int forge_revoke_token(struct forge *forge, const char *token, struct error *err);
