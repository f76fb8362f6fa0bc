/* Within this file FAULT_INPUT means that the trail is bad, and any other that it is unreadable. */
#include "audit/verification.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "git/commit.h"
#include "git/files.h"
#include "identity/signature.h"

/*
 * Adds the ids along the first parents, newest first. A missing parent ends the list, and is
 * reported when the commits are checked.
 */
static int list_chain(const struct verification_query *query, struct strings *chain,
		      struct error *err)
{
	owned(char) next = text_copy(query->tip);

	while (next) {
		scoped(commit) commit = { 0 };

		if (commit_read(query->repo, next, &commit, err) < 0)
			return err->kind == FAULT_MISSING && chain->count > 0 ? 0 : -1;
		strings_add(chain, next);
		text_move(&next, take(commit.parent));
	}
	return 0;
}

/* An allowed signer's line starts with patterns for whom it may sign; a bare key has none. */
static bool line_is_for(const char *line, const char *address)
{
	const char *start = line + strspn(line, " \t\"");
	owned(char) first = text_slice(start, strcspn(start, " \t\""));
	scoped(strings) patterns = { 0 };
	bool matched = text_equal(first, SIGNATURE_ALGORITHM);

	strings_split(&patterns, first, ",");
	list_each (pattern, &patterns) {
		bool negated = **pattern == '!';

		if (fnmatch(*pattern + negated, address, 0) != 0)
			continue;
		if (negated)
			return false;
		matched = true;
	}
	return matched;
}

static bool is_allowed(const char *signers, const char *address, const struct public_key *signer)
{
	scoped(strings) lines = { 0 };
	struct public_key key;

	strings_split(&lines, signers, "\n");
	list_each (line, &lines)
		if (signature_read_public(*line, &key) && line_is_for(*line, address) &&
		    memcmp(&key, signer, sizeof(key)) == 0)
			return true;
	return false;
}

/* The first commit settles whose trail this is, and which key must have signed the rest. */
static int check_root(const struct verification_query *query, const struct commit *commit,
		      const char *armour, struct public_key *signer, struct error *err)
{
	owned(char) address = text_format(TRAIL_ADDRESS_PREFIX "%s", query->host);
	owned(char) author = NULL;

	if (commit->parent)
		return error_set(err, FAULT_INPUT,
				 "its parent %s is missing: the clone is shallow or damaged",
				 commit->parent);
	if (!signature_claimed_signer(armour, signer))
		return error_set(err, FAULT_INPUT, "its signature is not of Paddock's kind");
	if (query->signers && !is_allowed(query->signers, address, signer))
		return error_set(err, FAULT_INPUT, "it is not signed with a key given for %s",
				 address);
	if (repo_author(query->repo, commit->id, &author, err) < 0)
		return -1;
	if (!text_equal(author, address))
		return error_set(err, FAULT_INPUT, "it was written by %s, not by %s", author,
				 address);
	return 0;
}

static int check_commit(const struct verification_query *query, const char *id,
			struct verification *verification, struct error *err)
{
	scoped(commit) commit = { 0 };
	scoped(buffer) content = { 0 };
	scoped(message) message = { 0 };
	owned(char) armour = NULL;
	uint64_t operation = 0;

	if (commit_read(query->repo, id, &commit, err) < 0)
		return -1;
	if (commit.parent_count > 1)
		return error_set(err, FAULT_INPUT, "it is a merge");
	if (commit_signature(query->repo, id, &armour, &content, err) < 0)
		return err->kind == FAULT_MISSING ?
			       error_set(err, FAULT_INPUT, "it is not signed") :
			       -1;
	if (verification->commits == 0 &&
	    check_root(query, &commit, armour, &verification->signer, err) < 0)
		return -1;
	if (signature_check(&verification->signer, content.data, content.size, armour, err) < 0 ||
	    message_parse_strictly(commit.message, &message, &operation, err) < 0)
		return -1;
	return pairing_add(&verification->pairing, operation, &message.trailers, err);
}

/*
 * The tree's list of open operations must agree with the commits, since the reconciler relies on it
 * to end them after a crash.
 */
static int check_open(const struct verification_query *query, const struct pairing *pairing,
		      struct error *err)
{
	scoped(repo_files) files = { 0 };
	scoped(strings) listed = { 0 };

	if (repo_list_files(query->repo, query->tip, "operations", &files, err) < 0 &&
	    err->kind != FAULT_MISSING)
		return -1;
	list_each (file, &files)
		strings_add(&listed, file->path);
	list_each (open, &pairing->open) {
		owned(char) path = text_format("operations/%" PRIu64 ".json", open->number);

		if (!strings_contain(&listed, path))
			return error_set(err, FAULT_INPUT,
					 "operation %" PRIu64 " never ended, yet its tree lacks %s",
					 open->number, path);
		strings_remove(&listed, path);
	}
	if (listed.count > 0)
		return error_set(err, FAULT_INPUT, "its tree has %s, but no such operation is open",
				 listed.items[0]);
	return 0;
}

/*
 * If the error says that the trail is bad, records that as the result. Other errors remain errors.
 */
static int record_fault(const char *id, struct verification *verification, struct error *err)
{
	if (err->kind != FAULT_INPUT)
		return -1;
	verification->bad_commit = text_copy(id);
	verification->reason = text_one_line(err->text);
	error_release(err);
	return 0;
}

int verification_run(const struct verification_query *query, struct verification *verification,
		     struct error *err)
{
	scoped(strings) chain = { 0 };
	bool found = !query->contains;

	if (list_chain(query, &chain, err) < 0)
		return -1;
	for (size_t left = chain.count; left > 0; left--) {
		const char *id = chain.items[left - 1];

		if (check_commit(query, id, verification, err) < 0 ||
		    (left == 1 && check_open(query, &verification->pairing, err) < 0))
			return record_fault(id, verification, err);
		verification->commits++;
		found = found || text_after(id, query->contains);
	}
	if (!found)
		verification->reason = text_format(
			"it does not contain %s: it was cut short or rewritten, or this copy is behind",
			query->contains);
	error_release(err);
	return 0;
}

void verification_release(struct verification *verification)
{
	free(verification->reason);
	free(verification->bad_commit);
	pairing_release(&verification->pairing);
}

json_t *verification_to_json(const char *branch, const char *tip,
			     const struct verification *verification)
{
	owned(char) key = verification->commits > 0 ? signature_public_text(&verification->signer) :
						      NULL;
	json_t *open = json_array();

	list_each (operation, &verification->pairing.open)
		json_array_append_new(open, json_pack("{sI so so}", "operation",
						      (json_int_t)operation->number, "action",
						      json_text(operation->action), "stack",
						      json_text(operation->stack)));
	return json_pack("{so so ss sI so so so so}", "branch", json_text(branch), "host",
			 json_text(path_name(branch)), "tip", tip, "commits",
			 (json_int_t)verification->commits, "key", json_text(key), "open", open,
			 "bad_commit", json_text(verification->bad_commit), "reason",
			 json_text(verification->reason));
}
