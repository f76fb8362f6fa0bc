#include "forge/github/tokens.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "forge/client/call.h"
#include "forge/token.h"

enum { RENEWAL_MARGIN_MAX_S = 20 * 60 };

static int explain_refusal(const struct pairs *permissions, struct error *err)
{
	scoped(strings) words = { 0 };

	list_each (permission, permissions)
		strings_addf(&words, "%s: %s", permission->key, permission->value);

	owned(char) all = strings_join(&words, ", ");

	err->kind = FAULT_DENIED;
	return error_hint(err,
			  "give the App these permissions, and accept them in its "
			  "installation: %s",
			  all);
}

/* The App's installation in the account that owns the repository. */
struct installation {
	const char *jwt;
	int64_t id;
	bool moved;	    /* the repository has been renamed or transferred */
	int64_t repository; /* its id, or 0 while that is not known */
};

/* It is looked up each time, since installing the App anew changes its id. */
static int find_installation(struct forge *forge, struct installation *installation,
			     struct error *err)
{
	if (forge_credential(forge, &installation->jwt, err) < 0)
		return -1;

	scoped(call) call = { .path = "installation", .bearer = installation->jwt, .as_app = true };

	if (call_make(forge, &call, err) < 0)
		return -1;

	const char *slug = json_get_text(call.result, "app_slug");
	/* GitHub redirects a former name to /repositories/ID/installation. */
	const char *id = call.moved_to ? text_after(call.moved_to, "/repositories/") : NULL;

	installation->id = json_get_number(call.result, "id");
	installation->moved = call.moved_to != NULL;
	installation->repository = id ? strtoll(id, NULL, 10) : 0;
	if (!slug || installation->id <= 0)
		return error_set(err, FAULT_TRANSIENT, "GitHub's answer names no installation");
	text_move(&forge->login, text_format("%s" FORGE_BOT_SUFFIX, slug));
	return 0;
}

/* The call has the body, and is left with the reply. It succeeds only if that has a token. */
static int request_token(struct forge *forge, const struct installation *installation,
			 struct call *call, struct error *err)
{
	owned(char) path = text_format("/app/installations/%" PRId64 "/access_tokens",
				       installation->id);

	call->method = "POST";
	call->path = path;
	call->bearer = installation->jwt;
	call->as_app = true;

	int result = call_make(forge, call, err);

	call->path = NULL;
	if (result == 0 && (!forge_is_token(json_get_text(call->result, "token")) ||
			    !json_get_moment(call->result, "expires_at")))
		return error_set(err, FAULT_TRANSIENT,
				 "GitHub's answer lacks a token or its expiry");
	return result;
}

/* Asks for the repository's description, with a token that has just been minted. */
static int read_repository_id(struct forge *forge, const char *token, int64_t *id,
			      struct error *err)
{
	scoped(call) call = { .path = "",
			      .bearer = token,
			      .new_until_ms = clock_monotonic_ms() + FORGE_NEW_TOKEN_MS };

	if (call_make(forge, &call, err) < 0)
		return -1;
	*id = json_get_number(call.result, "id");
	return *id > 0 ? 0 : error_set(err, FAULT_TRANSIENT, "GitHub's answer names no repository");
}

/* A JWT cannot read a repository, so this takes a token that can read only metadata. */
static int find_repository(struct forge *forge, struct installation *installation,
			   struct error *err)
{
	owned(json) body = json_pack("{s{ss}}", "permissions", "metadata", "read");
	scoped(call) call = { .body = body };
	scoped(error) ignored = { 0 };

	if (request_token(forge, installation, &call, err) < 0)
		return -1;

	const char *token = json_get_text(call.result, "token");
	int result = read_repository_id(forge, token, &installation->repository, err);

	github_revoke_token(forge, token, clock_now(), &ignored);
	return result;
}

/* What to ask for: these permissions, on this repository alone. */
static json_t *describe_token(const struct forge *forge, const struct installation *installation,
			      const struct pairs *permissions)
{
	if (installation->repository > 0)
		return json_pack("{s[I] so}", "repository_ids",
				 (json_int_t)installation->repository, "permissions",
				 json_from_pairs(permissions));
	return json_pack("{s[s] so}", "repositories", strchr(forge->config.repository, '/') + 1,
			 "permissions", json_from_pairs(permissions));
}

/*
 * Minting does not follow a rename, and after a transfer the former name may be that of another
 * repository. So the name is used only while GitHub knows the repository by it.
 */
static int mint(struct forge *forge, const struct pairs *permissions, char **token,
		int64_t *expires_at, struct error *err)
{
	struct installation installation = { 0 };

	/* To GitHub, asking for no permission is asking for all of them. */
	if (permissions->count == 0)
		return error_set(err, FAULT_INPUT, "a token needs at least one permission");
	if (find_installation(forge, &installation, err) < 0)
		return -1;
	for (;; installation.moved = true) {
		if (installation.moved && installation.repository <= 0 &&
		    find_repository(forge, &installation, err) < 0)
			return -1;

		owned(json) body = describe_token(forge, &installation, permissions);
		scoped(call) call = { .body = body };

		if (request_token(forge, &installation, &call, err) == 0) {
			*token = text_copy(json_get_text(call.result, "token"));
			*expires_at = json_get_moment(call.result, "expires_at");
			return 0;
		}
		if (call.reply.status != HTTP_UNPROCESSABLE)
			return -1;
		if (!call_reply_mentions(&call, "one repository"))
			return explain_refusal(permissions, err);
		if (installation.moved)
			return error_hint(err, "%s", forge->operations->dialect->missing_hint);
		error_release(err);
	}
}

int github_mint_token(struct forge *forge, const struct pairs *permissions, char **token,
		      int64_t *expires_at, struct error *err)
{
	scoped(error) ignored = { 0 };
	int64_t repository = 0;

	if (mint(forge, permissions, token, expires_at, err) < 0)
		return -1;
	/* A stack's programs do not expect a new token to be refused, so it is tried out first. */
	read_repository_id(forge, *token, &repository, &ignored);
	return 0;
}

int github_revoke_token(struct forge *forge, const char *token, int64_t issued, struct error *err)
{
	int64_t age_ms = MAX(clock_now() - issued, 0) * 1000;
	/* The 401 that a new token can get does not mean that it has ended. */
	scoped(call) call = { .method = "DELETE",
			      .path = "/installation/token",
			      .bearer = token,
			      .new_until_ms = clock_monotonic_ms() + FORGE_NEW_TOKEN_MS - age_ms };

	if (!forge_is_token(token))
		return error_set(err, FAULT_INPUT, "what is to be revoked is not a token");
	if (call_make(forge, &call, err) < 0 && call.reply.status != HTTP_UNAUTHORIZED)
		return -1;
	error_release(err);
	return 0;
}

int github_sign_in(struct forge *forge, struct error *err)
{
	scoped(pairs) permissions = { 0 };
	char *token = NULL;

	/* Only the main repository has an audit branch. */
	pairs_set(&permissions, "contents", forge->never_pushes ? "read" : "write");
	pairs_set(&permissions, "metadata", "read");
	pairs_set(&permissions, "pull_requests", "write");
	pairs_set(&permissions, "statuses", "write");
	if (mint(forge, &permissions, &token, &forge->expires_at, err) < 0)
		return -1;
	text_move(&forge->token, token);
	forge->new_until_ms = clock_monotonic_ms() + FORGE_NEW_TOKEN_MS;

	int64_t margin_s = (forge->expires_at - clock_now()) / 3;

	forge->renew_at = forge->expires_at -
			  (margin_s < RENEWAL_MARGIN_MAX_S ? margin_s : RENEWAL_MARGIN_MAX_S);
	return 0;
}
