/*
 * What the daemon has a process of its own ask of the forge, as JSON both ways.
 *
 * Every order has {errand, forge, repo, branch, host, memory}: the errand's name,
 * forge_config_to_json(), the repository's URL, the followed branch (null until it
 * is known), the host's name, and the `memory` of the last answer.
 *
 * Every answer has {memory, git: forge_git_credentials()} as far as they are known,
 * and after a failure {error, hint}. An error never holds a secret.
 *
 *	pulls	{branch, known: {KEY: NUMBER}} -> {pulls: [pull_to_json()], problem}
 *		The open pull requests into the branch, all or an error. One of the
 *		`known` is left out only once the forge has said that it is not among them.
 *		`problem` is null, or why one of them could not be read.
 *		With no branch yet, it only gets the credentials for git.
 *	report	{host, number, head, comment, state, description, url} -> {}
 *		Makes this host's one comment say that (null: leaves it; with `if_present`,
 *		only if there is one), and sets its status on the head (null: leaves it).
 *	offer	{from, branch, title, body, merge} -> {number, keeps_head, refusal, hint, final}
 *		Sees to a pull request from that branch, and merges it if its head is `merge`
 *		(null: leaves it open). `refusal` is why not; `final`, that asking again is no use.
 *	revoke	{tokens: [{token, issued}]} -> {}
 *		Tries each of them, and fails if any is left. `issued` is a moment, as a number.
 */
#pragma once

#include "base/json.h"

json_t *errand_run(const json_t *order);
