#include "audit/page.h"

#include "audit/search.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "git/ancestry.h"
#include "git/remote.h"
#include "model/layout.h"

enum { QUICK_COMMITS_MAX = 25000 };

struct page {
	struct history history;
	struct key *key; /* the host's */
	json_t *entries;
};

static void page_release(struct page *page)
{
	history_release(&page->history);
	key_free(page->key);
	json_decref(page->entries);
}

static int page_open(struct page *page, const char *data_dir, struct error *err)
{
	owned(char) key_path = layout_path(data_dir, LAYOUT_AUDIT_KEY);

	page->entries = json_array();
	return history_open(&page->history, data_dir, err) < 0 ?
		       -1 :
		       key_load(key_path, &page->key, err);
}

/*
 * The repository has other commits too, whose messages are not the caller's to read. The host's key
 * signs only entries and a run's merges, which tells most entries apart without a walk to them.
 */
static int is_on_trail(const struct page *page, const struct commit *commit, bool *answer,
		       struct error *err)
{
	struct repo *repo = page->history.repo;
	scoped(error) not_signed = { 0 };

	*answer = commit->parent_count <= 1 &&
		  history_check_signature(repo, commit->id, key_public(page->key), &not_signed) ==
			  0;
	return *answer ? 0 : repo_is_ancestor(repo, commit->id, page->history.tip, answer, err);
}

/* Gives the commit with which the page starts, or NULL if `after` is the oldest. */
static int find_first(const struct page *page, const char *after, char **first, struct error *err)
{
	scoped(commit) commit = { 0 };
	scoped(error) unknown = { 0 };
	bool is_entry = false;

	if (!after) {
		*first = text_copy(page->history.tip);
		return 0;
	}
	if (commit_read(page->history.repo, after, &commit, &unknown) == 0 &&
	    is_on_trail(page, &commit, &is_entry, err) < 0)
		return -1;
	if (!is_entry)
		return error_set(err, FAULT_USAGE, "'after' is not a commit of the trail");
	*first = take(commit.parent);
	return 0;
}

static int add_signatures(const struct page *page, struct error *err)
{
	json_each (entry, page->entries) {
		bool is_good = history_check_signature(page->history.repo,
						       json_get_text(entry, "commit"),
						       key_public(page->key), err) == 0;

		/* A commit that cannot be read is neither good nor bad. */
		if (!is_good && err->kind == FAULT_TRANSIENT)
			return -1;
		json_object_set_new(entry, "signature", json_text(is_good ? "good" : "bad"));
		json_object_set_new(entry, "signature_problem", json_text(err->text));
		error_release(err);
	}
	return 0;
}

/* Adds a member to the object for each commit that the remote's copy lacks. */
static int list_unpushed(const struct history *history, json_t *ids, struct error *err)
{
	owned(char) ref = text_format(REMOTE_REFS TRAIL_BRANCH_PREFIX "%s", history->host);
	owned(char) next = text_copy(history->tip);
	owned(char) pushed = NULL;
	size_t count = 0;
	bool has_diverged = false;

	if (repo_get_ref(history->repo, ref, &pushed, err) < 0 ||
	    commit_count_ahead(history->repo, history->tip, pushed, &count, &has_diverged, err) < 0)
		return -1;
	while (count-- > 0) {
		scoped(commit) commit = { 0 };

		if (commit_read(history->repo, next, &commit, err) < 0)
			return -1;
		json_object_set_new(ids, next, json_true());
		text_move(&next, take(commit.parent));
	}
	return 0;
}

static json_t *url_of(const char *commit_url, const char *commit)
{
	return commit_url && text_is_hex(commit) ? json_sprintf("%s%s", commit_url, commit) :
						   json_null();
}

static int add_urls(const struct page *page, const char *commit_url, struct error *err)
{
	owned(json) unpushed = json_object();

	if (commit_url && list_unpushed(&page->history, unpushed, err) < 0)
		return -1;
	json_each (entry, page->entries) {
		const char *commit = json_get_text(entry, "commit");

		json_object_set_new(entry, "url",
				    url_of(commit_url,
					   json_object_get(unpushed, commit) ? NULL : commit));
		json_object_set_new(entry, "source_url",
				    url_of(commit_url, json_get_text(entry, "source")));
	}
	return 0;
}

static void add_entry(json_t *entry, void *entries)
{
	json_array_append(entries, entry);
}

/* It looks for one entry more than fits, to know whether there is another page. */
static int find_entries(const struct page *page, const json_t *arguments, char **next,
			struct error *err)
{
	size_t limit = (size_t)json_get_number(arguments, "limit");
	owned(json) filter = json_copy(json_object_get(arguments, "filter"));
	scoped(audit_stretch) stretch = { .length = UINT64_MAX };
	owned(char) first = NULL;

	if (find_first(page, json_get_text(arguments, "after"), &first, err) < 0)
		return -1;
	stretch.first = first;
	if (json_get_flag(arguments, "quick"))
		stretch.length = (uint64_t)failpoint_number("audit.quick-commits",
							    QUICK_COMMITS_MAX);
	json_object_set_new(filter, "limit", json_sprintf("%zu", limit + 1));
	if (audit_search_stretch(&page->history, &stretch, filter, add_entry, page->entries, err) <
	    0)
		return -1;

	bool is_full = json_array_remove(page->entries, limit) == 0;

	*next = text_copy(
		is_full ? json_get_text(json_array_get(page->entries, limit - 1), "commit") :
			  stretch.stopped_at);
	return 0;
}

int audit_page_handle(const json_t *arguments, json_t **result, struct error *err)
{
	scoped(page) page = { 0 };
	owned(char) next = NULL;

	if (page_open(&page, json_get_text(arguments, "data_dir"), err) < 0 ||
	    find_entries(&page, arguments, &next, err) < 0 ||
	    add_urls(&page, json_get_text(arguments, "commit_url"), err) < 0 ||
	    (json_get_flag(arguments, "verify") && add_signatures(&page, err) < 0))
		return -1;
	*result = json_pack("{sO so}", "entries", page.entries, "next", json_text(next));
	return 0;
}
