#include "audit/trail.h"

#include <string.h>

#include "audit/history.h"
#include "base/clock.h"
#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "git/ancestry.h"
#include "git/files.h"
#include "git/remote.h"
#include "identity/signature.h"

enum { COMMITS_IN_MEMORY = 32 };

/*
 * A commit that has not been flushed. It holds everything that goes into the commit, so that
 * writing it again gives the same id.
 */
struct pending_commit {
	struct pairs changes;
	char *message;
	int64_t time;
};

struct trail {
	struct repo *repo;
	struct key *key;
	char *address, *ref, *mirror_ref;
	char *tip;

	struct pairs staged;
	struct {
		struct pending_commit *items;
		size_t count;
	} pending;
	struct strings uncertain_tips; /* of flushes that failed while moving the ref */

	/*
	 * The last comparison. It is valid for as long as the remote's copy stays at `remote_tip`.
	 */
	bool compared;
	char *remote_tip;
	struct trail_comparison comparison;

	bool fetching;
	char *pushed; /* what was pushed during that fetch; mirror_ref does not have it yet */
};

/* The host's name must be valid in a ref, an email address and an allowed-signers line. */
static int check_host(const struct trail *trail, const char *host, struct error *err)
{
	static const char allowed[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
	scoped(pairs) trails = { 0 };

	if (host[strspn(host, allowed)] || !repo_is_branch_name(trail_branch(trail))) {
		error_set(err, FAULT_INPUT, "the host name '%s' cannot name an audit branch", host);
		return error_hint(err, "set 'host' to letters, digits, dots and dashes");
	}
	if (repo_list_refs(trail->repo, TRAIL_REFS, &trails, err) < 0)
		return -1;
	list_each (other, &trails) {
		if (text_equal(other->key, host))
			continue;
		error_set(err, FAULT_INPUT, "the audit trail here is that of host '%s', not '%s'",
			  other->key, host);
		return error_hint(err, "set 'host: %s', or use another data directory", other->key);
	}
	return 0;
}

static int find_key(struct trail *trail, const char *path, struct error *err)
{
	if (!file_exists(path)) {
		if (!trail->tip)
			return key_create(path, &trail->key, err);
		error_set(err, FAULT_INPUT, "the key '%s' that signs the audit trail is missing",
			  path);
		return error_hint(err, "restore it from a backup");
	}
	if (key_load(path, &trail->key, err) < 0)
		return -1;
	if (trail->tip &&
	    history_check_signature(trail->repo, trail->tip, key_public(trail->key), err) < 0)
		return error_wrap(err, "the audit trail does not match the key '%s'", path);
	return 0;
}

int trail_open(struct repo *repo, const char *host, const char *key_path, struct trail **out,
	       struct error *err)
{
	owned(trail) trail = xalloc(sizeof(*trail));

	trail->repo = repo;
	trail->address = text_format(TRAIL_ADDRESS_PREFIX "%s", host);
	trail->ref = text_format(TRAIL_REFS "%s", host);
	trail->mirror_ref = text_format(REMOTE_REFS "%s", trail_branch(trail));
	if (check_host(trail, host, err) < 0 ||
	    repo_get_ref(repo, trail->ref, &trail->tip, err) < 0 ||
	    find_key(trail, key_path, err) < 0)
		return -1;
	*out = take(trail);
	return 0;
}

static void forget_pending(struct trail *trail)
{
	list_each (pending, &trail->pending) {
		pairs_release(&pending->changes);
		free(pending->message);
	}
	free(take(trail->pending.items));
	trail->pending.count = 0;
}

void trail_free(struct trail *trail)
{
	if (!trail)
		return;
	forget_pending(trail);
	pairs_release(&trail->staged);
	key_free(trail->key);
	free(trail->address);
	free(trail->ref);
	free(trail->mirror_ref);
	free(trail->tip);
	strings_release(&trail->uncertain_tips);
	free(trail->remote_tip);
	free(trail->pushed);
	free(trail);
}

int trail_read(struct trail *trail, struct pairs *files, struct error *err)
{
	scoped(repo_files) listed = { 0 };

	if (trail->tip && repo_list_files(trail->repo, trail->tip, ".", &listed, err) < 0)
		return error_wrap(err, "cannot read the audit trail");
	list_each (file, &listed) {
		scoped(buffer) contents = { 0 };

		if (repo_read_blob(trail->repo, file->id, SIZE_MAX, &contents, err) < 0)
			return error_wrap(err, "cannot read '%s' in the audit trail", file->path);
		pairs_set(files, file->path, buffer_text(&contents));
	}
	return 0;
}

void trail_stage(struct trail *trail, const char *path, const char *contents)
{
	pairs_set(&trail->staged, path, contents);
}

void trail_commit(struct trail *trail, const struct trail_entry *entry)
{
	*list_add(&trail->pending) = (struct pending_commit){
		.changes = trail->staged,
		.message = message_format(entry),
		.time = clock_now(),
	};
	trail->staged = (struct pairs){ 0 };
}

static int write_signed(const struct trail *trail, struct commit_draft draft, char **id,
			struct error *err)
{
	owned(char) content = NULL;
	owned(char) armour = NULL;

	draft.name = "Paddock";
	draft.address = trail->address;
	if (commit_compose(trail->repo, &draft, &content, err) < 0 ||
	    signature_make(trail->key, content, strlen(content), &armour, err) < 0)
		return -1;
	return commit_write(trail->repo, content, armour, id, err);
}

int trail_sign_commit(const struct trail *trail, struct commit_draft draft, char **id,
		      struct error *err)
{
	return write_signed(trail, draft, id, err) < 0 ? -1 : repo_flush(trail->repo, err);
}

/* Writes the commit on top of `*tip`, and leaves its id there. */
static int write_pending(const struct trail *trail, const struct pending_commit *pending,
			 char **tip, struct error *err)
{
	owned(char) parent = take(*tip);
	const struct commit_draft draft = {
		.parent = parent,
		.changes = &pending->changes,
		.time = pending->time,
		.message = pending->message,
	};

	return write_signed(trail, draft, tip, err);
}

/*
 * Moves the branch by compare-and-swap. An earlier swap may have taken effect and still failed, in
 * the sync that follows it. This attempt's commits begin with that attempt's, so the ref may also
 * be swapped from that attempt's tip.
 */
static int move_ref(struct trail *trail, const char *tip, struct error *err)
{
	const char *expected = trail->tip;
	owned(char) current = NULL;

	if (trail->uncertain_tips.count > 0 &&
	    repo_get_ref(trail->repo, trail->ref, &current, err) < 0)
		return -1;
	if (current && strings_contain(&trail->uncertain_tips, current))
		expected = current;
	if (repo_swap_ref(trail->repo, trail->ref, expected, tip, err) < 0) {
		strings_add_once(&trail->uncertain_tips, tip);
		return -1;
	}
	strings_release(&trail->uncertain_tips);
	return 0;
}

int trail_flush(struct trail *trail, struct error *err)
{
	if (trail->pending.count == 0)
		return 0;

	owned(char) tip = text_copy(trail->tip);

	for (size_t done = 1; done <= trail->pending.count; done++) {
		bool ends_batch = done % COMMITS_IN_MEMORY == 0 || done == trail->pending.count;

		if (write_pending(trail, &trail->pending.items[done - 1], &tip, err) < 0 ||
		    (ends_batch && repo_flush(trail->repo, err) < 0))
			return error_wrap(err, "cannot write the audit trail");
	}
	failpoint("trail.objects-written");
	if (move_ref(trail, tip, err) < 0)
		return error_wrap(err, "cannot write the audit trail");
	failpoint("trail.ref-moved");
	text_move(&trail->tip, take(tip));
	trail->comparison.backlog += trail->pending.count;
	forget_pending(trail);
	return 0;
}

const char *trail_branch(const struct trail *trail)
{
	return trail->ref + strlen("refs/heads/");
}

const char *trail_tip(const struct trail *trail)
{
	return trail->tip;
}

int trail_compare(struct trail *trail, struct trail_comparison *comparison, struct error *err)
{
	owned(char) remote_tip = text_copy(trail->pushed);
	const struct trail_comparison before = trail->comparison;
	bool comparable = trail->compared && !before.foreign;

	if (!remote_tip && repo_get_ref(trail->repo, trail->mirror_ref, &remote_tip, err) < 0)
		return -1;
	if (!trail->compared || !text_equal(remote_tip, trail->remote_tip)) {
		trail->compared = false;
		if (commit_count_ahead(trail->repo, trail->tip, remote_tip,
				       &trail->comparison.backlog, &trail->comparison.foreign,
				       err) < 0)
			return error_wrap(err, "cannot compare the audit trail with the remote's");
		text_move(&trail->remote_tip, take(remote_tip));
		trail->compared = true;
	}
	*comparison = trail->comparison;
	comparison->shrunk = comparable && !comparison->foreign &&
			     comparison->backlog > before.backlog;
	return 0;
}

int trail_pushed(struct trail *trail, const char *commit, struct error *err)
{
	if (!trail->fetching)
		return repo_set_ref(trail->repo, trail->mirror_ref, commit, err);
	text_set(&trail->pushed, commit);
	return 0;
}

void trail_set_fetching(struct trail *trail, bool fetching)
{
	owned(char) pushed = fetching ? NULL : take(trail->pushed);
	scoped(error) ignored = { 0 };

	trail->fetching = fetching;
	/* If this fails, the commit is pushed once more, which does no harm. */
	if (pushed)
		trail_pushed(trail, pushed, &ignored);
}
