#include "audit/history.h"

#include "base/text.h"
#include "git/files.h"
#include "identity/signature.h"
#include "model/layout.h"

static int refuse_empty(const char *data_dir, struct error *err)
{
	error_set(err, FAULT_MISSING, "there is no audit trail in '%s'", data_dir);
	return error_hint(err, "'paddock serve' starts one; --data-dir names another directory");
}

int history_open(struct history *history, const char *data_dir, struct error *err)
{
	owned(char) path = layout_path(data_dir, LAYOUT_REPOSITORY);
	scoped(pairs) trails = { 0 };

	if (repo_open_own(path, &history->repo, err) < 0)
		return err->kind == FAULT_MISSING ? refuse_empty(data_dir, err) : -1;
	if (repo_list_refs(history->repo, TRAIL_REFS, &trails, err) < 0)
		return -1;
	if (trails.count == 0)
		return refuse_empty(data_dir, err);
	if (trails.count > 1)
		return error_set(err, FAULT_INPUT, "'%s' has audit trails of both '%s' and '%s'",
				 path, trails.items[0].key, trails.items[1].key);
	history->host = text_copy(trails.items[0].key);
	history->tip = text_copy(trails.items[0].value);
	return 0;
}

void history_release(struct history *history)
{
	repo_free(history->repo);
	free(history->host);
	free(history->tip);
	*history = (struct history){ 0 };
}

int history_read_file(const char *data_dir, const char *path, struct buffer *into,
		      struct error *err)
{
	scoped(history) history = { 0 };

	if (history_open(&history, data_dir, err) < 0)
		return -1;
	return repo_read_file(history.repo, history.tip, path, SIZE_MAX, into, err);
}

int history_read_entry(struct repo *repo, const char *id, struct history_entry *entry,
		       struct error *err)
{
	if (commit_read(repo, id, &entry->commit, err) < 0)
		return -1;
	message_parse(entry->commit.message, &entry->message);
	return 0;
}

void history_entry_release(struct history_entry *entry)
{
	commit_release(&entry->commit);
	message_release(&entry->message);
}

int history_check_signature(struct repo *repo, const char *id, const struct public_key *signer,
			    struct error *err)
{
	scoped(buffer) content = { 0 };
	owned(char) armour = NULL;

	if (commit_signature(repo, id, &armour, &content, err) < 0)
		return -1;
	if (signature_check(signer, content.data, content.size, armour, err) < 0)
		return error_wrap(err, "commit %s", id);
	return 0;
}
