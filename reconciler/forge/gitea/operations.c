/* The operations of Gitea and Forgejo, which share one API. */
#include "base/text.h"
#include "forge/client/call.h"
#include "forge/client/listing.h"
#include "forge/client/merge.h"
#include "forge/client/oauth.h"
#include "forge/client/open_pull.h"
#include "forge/client/posting.h"
#include "forge/gitea/members.h"

/* The credential is the access token itself. */
static int sign_in(struct forge *forge, struct error *err)
{
	const char *token = NULL;

	if (forge_credential(forge, &token, err) < 0)
		return -1;
	text_set(&forge->token, token);
	return 0;
}

static int identify(struct forge *forge, struct error *err)
{
	scoped(call) call = { .path = "/user" };

	if (call_make(forge, &call, err) < 0)
		return -1;
	text_set(&forge->login, json_get_text(call.result, "login"));
	return forge->login ? 0 :
			      error_set(err, FAULT_TRANSIENT, "the forge's answer names no user");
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

static const struct dialect dialect = {
	.headers = headers,
	.page_parameter = "limit",
	.page_size = 50,
	.state_key = "status",
	.marks_official_reviews = true,
	.ref_path = "git/refs",
	.merge_verb = "POST",
	.merge_methods = merge_methods,
	.merge_method_key = "Do",
	.merge_head_key = "head_commit_id",
	.unauthorized_hint = "put a valid access token in 'token_file'",
	.forbidden_hint = "the token needs the scopes write:repository, write:issue and read:user, "
			  "and its user needs write access to the repository",
	.missing_hint = "check that the token's user can see this repository and its pull requests",
};

const struct forge_operations gitea_operations = {
	.dialect = &dialect,
	.sign_in = sign_in,
	.identify = identify,
	.list_pulls = listing_read,
	.report = posting_report,
	.find_merge = merge_find,
	.open_pull = open_pull,
	.merge = merge_pull,
	.identify_person = oauth_identify_person,
	.find_access = gitea_find_access,
};
