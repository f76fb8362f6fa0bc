/* The operations of GitHub. */
#include "forge/client/call.h"
#include "forge/client/listing.h"
#include "forge/client/merge.h"
#include "forge/client/oauth.h"
#include "forge/client/open_pull.h"
#include "forge/client/posting.h"
#include "forge/github/members.h"
#include "forge/github/tokens.h"

static const char *const headers[] = { "Accept: application/vnd.github+json",
				       "X-GitHub-Api-Version: 2022-11-28", NULL };

static const struct merge_method merge_methods[] = {
	{ "merge", "allow_merge_commit", true },
	{ "squash", "allow_squash_merge", false },
	{ "rebase", "allow_rebase_merge", false },
	{ 0 },
};

static const struct dialect dialect = {
	.headers = headers,
	.page_parameter = "per_page",
	.page_size = 100,
	.write_gap_ms = 1000,
	.state_key = "state",
	.ref_path = "git/matching-refs",
	.merge_verb = "PUT",
	.merge_methods = merge_methods,
	.merge_method_key = "merge_method",
	.merge_head_key = "sha",
	.unauthorized_hint = "check 'app_id', 'key_file' and this machine's clock",
	.forbidden_hint = "check the App's permissions, and that its installation is not suspended",
	.missing_hint = "check that the App is installed on this repository",
};

const struct forge_operations github_operations = {
	.dialect = &dialect,
	.sign_in = github_sign_in,
	.list_pulls = listing_read,
	.report = posting_report,
	.find_merge = merge_find,
	.open_pull = open_pull,
	.merge = merge_pull,
	.identify_person = oauth_identify_person,
	.find_access = github_find_access,
	.mint_token = github_mint_token,
	.revoke_token = github_revoke_token,
};
