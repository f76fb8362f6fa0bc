/* paddock audit verify */
#include <string.h>

#include "audit/history.h"
#include "audit/verification.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "git/user_repo.h"
#include "identity/signature.h"
#include "model/layout.h"

enum { KEY_FILE_MAX = 1 << 20, ID_LENGTH_MIN = 7 };

/* The audit branches to verify, and the repository that holds them. */
struct trail_set {
	struct user_repo repo; /* a clone, or only the objects of this host's trail */
	struct pairs branches; /* name -> tip */
	char *data_dir;	       /* NULL in a clone */
	char *signers;	       /* or NULL */
};

static void trail_set_release(struct trail_set *set)
{
	user_repo_release(&set->repo);
	pairs_release(&set->branches);
	free(set->data_dir);
	free(set->signers);
}

static int add_branches(struct trail_set *set, const char *prefix, struct error *err)
{
	scoped(pairs) refs = { 0 };

	if (user_repo_list_refs(&set->repo, prefix, &refs, err) < 0)
		return -1;
	list_each (ref, &refs) {
		owned(char) parent = path_parent(ref->key);
		owned(char) framed = text_format("/%s/", parent);

		if (text_ends_with(framed, "/" TRAIL_BRANCH_PREFIX))
			pairs_set(&set->branches, ref->key, ref->value);
	}
	return 0;
}

/* Outside a repository it succeeds, and finds no branch. */
static int open_clone(struct trail_set *set, struct error *err)
{
	if (user_repo_open(&set->repo, err) < 0)
		return err->kind == FAULT_MISSING ? 0 : -1;
	if (add_branches(set, "refs/heads/", err) < 0 ||
	    add_branches(set, "refs/remotes/", err) < 0)
		return -1;
	/* Falling back on the host's trail unasked would hide that the branch was deleted. */
	if (set->branches.count > 0 || getenv("PADDOCK_DATA_DIR"))
		return 0;
	error_set(err, FAULT_MISSING, "this repository has no branch " TRAIL_BRANCH_PREFIX "HOST");
	return error_hint(err, "fetch it, or check this host's own trail with --data-dir");
}

static int open_host(const struct invocation *cli, struct trail_set *set, struct error *err)
{
	owned(char) key_path = layout_path(cli->data_dir, LAYOUT_AUDIT_KEY);
	scoped(history) history = { 0 };
	owned(key) key = NULL;

	if (cli_need_this_host(cli, err) < 0)
		return error_hint(
			err, "run it in a clone of the repository, with sudo, or with --ask-host");
	if (history_open(&history, cli->data_dir, err) < 0 ||
	    (!cli_option(cli, "key") && key_load(key_path, &key, err) < 0))
		return -1;

	owned(char) branch = text_format(TRAIL_BRANCH_PREFIX "%s", history.host);

	user_repo_release(&set->repo);
	set->repo.objects = take(history.repo);
	set->data_dir = text_copy(cli->data_dir);
	set->signers = key ? signature_public_text(key_public(key)) : NULL;
	pairs_set(&set->branches, branch, history.tip);
	return 0;
}

static int read_signers(const char *path, struct trail_set *set, struct error *err)
{
	scoped(buffer) text = { 0 };
	scoped(strings) lines = { 0 };
	struct public_key key;

	if (file_read(path, KEY_FILE_MAX, &text, err) < 0)
		return -1;
	set->signers = buffer_take(&text);
	strings_split(&lines, set->signers, "\n");
	list_each (line, &lines)
		if (signature_read_public(*line, &key))
			return 0;
	error_set(err, FAULT_INPUT, "'%s' has no " SIGNATURE_ALGORITHM " public key", path);
	return error_hint(err, "'paddock audit key' prints it on the host");
}

static int choose_host(const struct invocation *cli, struct pairs *branches, struct error *err)
{
	const char *host = cli_option(cli, "host");
	scoped(pairs) all = *branches;

	*branches = (struct pairs){ 0 };
	list_each (branch, &all)
		if (!host || text_equal(path_name(branch->key), host))
			pairs_set(branches, branch->key, branch->value);
	if (branches->count == 0)
		return error_set(err, FAULT_MISSING, "there is no audit trail of host '%s'", host);
	list_each (branch, branches)
		if (cli_option(cli, "contains") &&
		    !text_equal(path_name(branch->key), path_name(branches->items[0].key)))
			return error_set(err, FAULT_USAGE,
					 "there are several hosts, so --contains needs --host");
	return 0;
}

static int find_trails(const struct invocation *cli, struct trail_set *set, struct error *err)
{
	const char *contains = cli_option(cli, "contains"), *key = cli_option(cli, "key");

	/* Only an id is taken, because this repository may have lost the commit. */
	if (contains && (!text_is_hex(contains) || strlen(contains) < ID_LENGTH_MIN))
		return error_set(err, FAULT_USAGE, "--contains takes the id of a commit, not '%s'",
				 contains);
	if ((!cli_option(cli, "data-dir") && open_clone(set, err) < 0) ||
	    (set->branches.count == 0 && open_host(cli, set, err) < 0) ||
	    (key && read_signers(key, set, err) < 0))
		return -1;
	return choose_host(cli, &set->branches, err);
}

static void print_trail(const json_t *trail, const char *data_dir)
{
	const char *branch = json_get_text(trail, "branch"),
		   *reason = json_get_text(trail, "reason");
	const json_t *open = json_object_get(trail, "open");
	size_t commits = (size_t)json_get_number(trail, "commits");
	owned(char) name = data_dir ? text_format("%s in %s", branch, data_dir) :
				      text_one_line(branch);

	if (json_get_text(trail, "bad_commit")) {
		printf("%s is bad at commit %s: %s\n", name, json_get_text(trail, "bad_commit"),
		       reason);
		return;
	}
	if (reason) {
		printf("%s is bad: %s\n", name, reason);
		return;
	}
	printf("%s is sound: %zu commit%s up to %s\n  signed with %s\n", name, commits,
	       plural(commits), json_get_text(trail, "tip"), json_get_text(trail, "key"));
	json_each (operation, open) {
		const char *stack = json_get_text(operation, "stack");

		printf("  operation %lld is still open: %s%s%s\n",
		       (long long)json_get_number(operation, "operation"),
		       json_get_text(operation, "action"), stack ? " " : "", stack ? stack : "");
	}
}

static int verify_trails(const struct invocation *cli, json_t **report, struct error *err)
{
	scoped(trail_set) set = { 0 };
	owned(json) trails = json_array();
	bool sound = true;

	if (find_trails(cli, &set, err) < 0)
		return -1;
	list_each (branch, &set.branches) {
		const struct verification_query query = { set.repo.objects, path_name(branch->key),
							  branch->value, set.signers,
							  cli_option(cli, "contains") };
		scoped(verification) verification = { 0 };

		if (verification_run(&query, &verification, err) < 0)
			return error_wrap(err, "cannot check %s", branch->key);
		sound = sound && !verification.reason;
		json_array_append_new(trails, verification_to_json(branch->key, branch->value,
								   &verification));
	}
	*report = json_pack("{sb sb so sO}", "ok", sound, "key_known", set.signers != NULL,
			    "data_dir", json_text(set.data_dir), "trails", trails);
	return 0;
}

/* Asks the host to verify its own trail. That proves less than verifying a clone does. */
static int ask_host(const struct invocation *cli, json_t **report, struct error *err)
{
	if (cli_option(cli, "key") || cli_option(cli, "contains") || cli_option(cli, "host"))
		return error_set(err, FAULT_USAGE, "--ask-host goes with no other choice");
	return client_call(cli, "GET", "/v1/audit/verify", NULL, report, err);
}

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) report = NULL;

	if ((cli_option(cli, "ask-host") ? ask_host : verify_trails)(cli, &report, err) < 0)
		return -1;

	const json_t *trails = json_object_get(report, "trails");
	bool sound = json_get_flag(report, "ok");

	if (cli->json) {
		cli_print_json(report);
		return sound ? 0 : EXIT_FAILURE;
	}
	json_each (trail, trails)
		print_trail(trail, json_get_text(report, "data_dir"));
	if (sound && !json_get_flag(report, "key_known"))
		puts("This shows only that one key signed all of a trail, not whose key it is.\n"
		     "Give --key what 'paddock audit key' prints on the host.");
	return sound ? 0 : EXIT_FAILURE;
}

static const struct cli_option options[] = {
	{ "key", 0, "FILE", "the keys to trust, as 'paddock audit key' prints them" },
	{ "contains", 0, "COMMIT", "the id of an earlier commit that must still be there" },
	{ "host", 0, "HOST", "only this host's trail" },
	{ "ask-host", 0, NULL, "have the reconciler check its own trail, through the API" },
	{ 0 },
};

CLI_COMMAND(audit_verify) = {
	.position = 250,
	.name = "audit verify",
	.reports = true,
	.summary = "check that the audit trail is signed, whole and in order",
	.description =
		"Checks every audit branch of the clone that you are in, without root or the\n"
		"reconciler, and names the first bad commit. Outside a clone, or with\n"
		"--data-dir, it checks this host's own trail against its own key.",
	.example = "paddock audit verify --key allowed_signers",
	.options = options,
	.run = run,
};
