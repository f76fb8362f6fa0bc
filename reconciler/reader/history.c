#include "reader/history.h"

#include "base/text.h"
#include "git/ancestry.h"
#include "git/commit.h"
#include "git/remote.h"
#include "reader/process.h"

int reader_resolve(const json_t *arguments, json_t **result, struct error *err)
{
	const char *revision = json_get_text(arguments, "revision");
	owned(char) branch = text_format(REMOTE_REFS "%s", revision);
	scoped(error) unknown = { 0 };
	owned(char) commit = NULL;
	owned(repo) repo = NULL;

	if (reader_open_repo(&repo, err) < 0)
		return -1;
	if (repo_resolve(repo, branch, &commit, &unknown) < 0)
		repo_resolve(repo, revision, &commit, &unknown);
	*result = json_pack("{so}", "commit", json_text(commit));
	return 0;
}

int reader_list_unmerged(const json_t *arguments, json_t **result, struct error *err)
{
	owned(json) authors = json_object();
	scoped(pairs) heads = { 0 };
	scoped(pairs) unmerged = { 0 };
	owned(repo) repo = NULL;

	json_each (head, json_object_get(arguments, "heads"))
		pairs_set(&heads, json_string_value(head), json_string_value(head));
	if (reader_open_repo(&repo, err) < 0 ||
	    repo_list_unmerged(repo, &heads, json_get_text(arguments, "main"), &unmerged, err) < 0)
		return -1;
	list_each (head, &unmerged) {
		owned(char) author = NULL;

		if (repo_author(repo, head->key, &author, err) < 0)
			return -1;
		json_object_set_new(authors, head->key, json_text(author));
	}
	*result = take(authors);
	return 0;
}
