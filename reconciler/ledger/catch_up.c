#include "ledger/catch_up.h"

#include "audit/trail.h"
#include "base/text.h"
#include "forge/protocol.h"
#include "git/ancestry.h"
#include "git/remote.h"
#include "ledger/settings.h"
#include "model/layout.h"

enum { FETCH_TIMEOUT_MS = 10 * 60 * 1000 };

static int fetch(const char *url, const char *mirror, const struct config *config,
		 const char *branch, struct error *err)
{
	scoped(remote) remote = { 0 };
	scoped(process) git = { 0 };
	scoped(error) ignored = { 0 };

	if (remote_init(&remote, url, mirror, err) < 0)
		return -1;
	/* Without the forge's token, git may still succeed with root's own credentials. */
	if (config->forge.kind != FORGE_NONE && remote_is_http(&remote))
		forge_sign_in_remote(&config->forge, &remote, &ignored);
	remote_fetch_command(&remote, branch, &(struct strings){ 0 }, false, &git);
	if (process_run(&git, NULL, FETCH_TIMEOUT_MS, NULL, err) < 0)
		return error_wrap(err, "cannot fetch %s from %s", branch, remote.shown_url);
	return 0;
}

/* Opening a trail checks the signature of its last commit, which covers all the earlier ones. */
static int check_signature(struct repo *repo, const char *data_dir, const char *host,
			   struct error *err)
{
	owned(char) key = layout_path(data_dir, LAYOUT_AUDIT_KEY);
	owned(trail) trail = NULL;

	return trail_open(repo, host, key, &trail, err);
}

static int move_forward(struct repo *repo, const char *data_dir, const char *host,
			const char *branch, struct error *err)
{
	owned(char) own_ref = text_format("refs/heads/%s", branch);
	owned(char) fetched_ref = text_format(REMOTE_REFS "%s", branch);
	owned(char) own = NULL;
	owned(char) fetched = NULL;
	scoped(error) ignored = { 0 };
	bool continues = false;

	if (repo_resolve(repo, own_ref, &own, err) < 0 ||
	    repo_resolve(repo, fetched_ref, &fetched, err) < 0 ||
	    repo_is_ancestor(repo, own, fetched, &continues, err) < 0)
		return -1;
	if (!continues)
		return 0;
	if (repo_set_ref(repo, own_ref, fetched, err) < 0)
		return -1;
	if (check_signature(repo, data_dir, host, err) == 0)
		return 0;
	repo_set_ref(repo, own_ref, own, &ignored);
	return -1;
}

int ledger_catch_up(const char *data_dir, const struct config *config, struct error *err)
{
	owned(char) mirror = layout_path(data_dir, LAYOUT_REPOSITORY);
	scoped(settings) settings = { 0 };
	owned(repo) repo = NULL;

	if (settings_load(data_dir, &settings, err) < 0)
		return -1;

	owned(char) branch = text_format(TRAIL_BRANCH_PREFIX "%s", settings.host);

	if (fetch(config->repo ? config->repo : settings.repo, mirror, config, branch, err) < 0 ||
	    repo_claim(mirror, &repo, err) < 0)
		return -1;
	return move_forward(repo, data_dir, settings.host, branch, err);
}
