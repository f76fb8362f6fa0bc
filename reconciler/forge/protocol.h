/*
 * The reconciler's side of its messages with paddock-forge. That program parses what strangers
 * wrote, so each of its replies is checked here before anything uses it.
 *
 * Beside its own arguments, every request has:
 *
 *	forge, repo	forge_config_to_json() and the repository's URL;
 *	credential	{secret} from struct forge_access, or {error, hint} if that failed;
 *	carried		that of the previous reply, if there was one;
 *	never_pushes	true if Paddock's own token need not write to the repository's contents.
 *
 * Beside its own result, a reply has, as far as they are known:
 *
 *	error, hint	why the request failed, in words that hold no secret;
 *	git		{password, minted}: Paddock's own token, and whether the forge made it;
 *	carried		tokens, cached pages and rate limits. Only paddock-forge looks inside.
 *
 * A failure is part of the reply, since a failed request may still learn of a rate limit.
 */
#pragma once

#include "git/remote.h"
#include "spec/host/forge_config.h"
#include "worker/worker.h"

enum forge_request {
	/* {} -> {}. Gets only the credentials for git. */
	FORGE_SIGN_IN,
	/*
	 * {branches, known: {KEY: NUMBER}} -> {pulls: [pull_to_json()], problem}
	 *
	 * Lists all the open pull requests into the branches; without any it only signs in.
	 * One of the `known` is left out only after the forge has said that it is not open.
	 * `problem` is null, or why one of them could not be read.
	 */
	FORGE_LIST_PULLS,
	/*
	 * {host, number, head, comment, if_present, state, description, url} -> {}
	 *
	 * Sets the host's comment and commit status; see struct forge_report.
	 */
	FORGE_REPORT,
	/* {number, branches} -> {commit}, unless the pull request was merged into none of them. */
	FORGE_FIND_MERGE,
	/*
	 * {from, branch, title, body, merge, onto} -> {number, keeps_head, refusal, hint, final}
	 *
	 * Opens a pull request unless one is open, and merges it if its head is the commit `merge`.
	 * With a null `merge` it stays open. `refusal` is why it was not merged, and `final` means
	 * that asking again is no use. It is also refused unless `branch` is at the commit `onto`.
	 */
	FORGE_OPEN_PULL,
	/*
	 * {from, branch, title, body, earlier, unless_closed} -> {number, url, updated, closed}
	 *
	 * Opens a pull request, or gives the open one that text; see forge/client/put_pull.h.
	 */
	FORGE_PUT_PULL,
	/*
	 * {grant: {FIELD: VALUE}} -> {person: {id, login}}, or {refusal} if the forge refuses it
	 *
	 * Trades an OAuth code, to learn who has signed in. The person's token is not passed on.
	 */
	FORGE_IDENTIFY_PERSON,
	/* {people: [{id, login}]} -> {people: [{id, login, access}]}; see forge/people.h. */
	FORGE_FIND_ACCESS,
	/* {permissions: {NAME: LEVEL}} -> {token, expires}. Makes a token for a stack. */
	FORGE_MINT,
	/*
	 * {tokens: [{token, issued}]} -> {}
	 *
	 * Tries to revoke each, and fails if any is left. `issued` is in seconds since 1970.
	 */
	FORGE_REVOKE,
};

/*
 * Adds what every request has to the arguments, which the returned request borrows. `carried` may
 * be NULL. The caller fills in the callbacks.
 */
struct worker_request forge_request_build(enum forge_request kind, json_t *arguments,
					  const struct forge_config *config,
					  const struct remote *remote, json_t *carried);

/*
 * Fails if the reply to those arguments tells of a failure or is malformed. In either case a token
 * for git that it holds becomes the password of the remote, unless that is NULL.
 */
int forge_reply_accept(enum forge_request kind, const json_t *arguments, const json_t *reply,
		       const struct forge_config *config, struct remote *remote, struct error *err);

/* FORGE_SIGN_IN for a caller that has no loop. It blocks. */
int forge_sign_in_remote(const struct forge_config *config, struct remote *remote,
			 struct error *err);
