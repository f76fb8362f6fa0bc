/* Gitea and Forgejo, as a user with an access token. */
#include "base/file.h"
#include "base/text.h"
#include "forge/client.h"

enum { TOKEN_FILE_MAX = 4096 };

static int sign_in(struct forge *forge, struct error *err)
{
	const char *path = forge->config.token_file;
	scoped(buffer) contents = { 0 };

	if (file_read(path, TOKEN_FILE_MAX, &contents, err) < 0)
		return error_hint(err, "'token_file' names the file with the forge's access token");

	owned(char) token = buffer_take(&contents);

	text_trim_end(token);
	if (!is_token(token))
		return error_set(err, FAULT_INPUT, "%s must hold one token and nothing else", path);
	text_move(&forge->token, take(token));
	return 0;
}

static int identify(struct forge *forge, struct error *err)
{
	scoped(call) call = { .path = "/user" };

	if (call_make(forge, &call, err) < 0)
		return -1;
	text_set(&forge->login, json_get_text(call.result, "login"));
	return forge->login ? 0 : error_set(err, FAULT_PASSING, "the forge's answer names no user");
}

static const char *const headers[] = { "Accept: application/json", NULL };

static const struct merge_method merge_methods[] = {
	{ "merge", "allow_merge_commits", true },
	{ "squash", "allow_squash_merge", false },
	{ "rebase", "allow_rebase", false },
	{ "rebase-merge", "allow_rebase_explicit", false },
	/* The last, since it fails once the main branch has moved. */
	{ "fast-forward-only", "allow_fast_forward_only_merge", true },
	{ 0 },
};

const struct dialect dialect_gitea = {
	.name = "gitea",
	.git_user = "paddock", /* beside a token, any name does */
	.headers = headers,
	.page_parameter = "limit",
	.page_size = 50,
	.state_key = "status",
	.merge_verb = "POST",
	.merge_methods = merge_methods,
	.merge_method_key = "Do",
	.merge_head_key = "head_commit_id",
	.unauthorized_hint = "put a valid access token in 'token_file'",
	.forbidden_hint = "the token needs the scopes write:repository, write:issue and read:user, "
			  "and its user needs write access to the repository",
	.missing_hint = "check that the token's user can see this repository and its pull requests",
	.sign_in = sign_in,
	.identify = identify,
};
