#include "git/ancestry.h"

#include "base/text.h"
#include "git/commit.h"
#include "git/library.h"

/* libgit2 fails where a shallow history ends. This search treats that commit as the first. */
static bool shallow_reaches(struct repo *repo, const char *commit, const char *ancestor)
{
	scoped(strings) queue = { 0 };
	scoped(pairs) seen = { 0 };

	strings_add(&queue, commit);
	for (size_t at = 0; at < queue.count; at++) {
		const char *id = queue.items[at];
		scoped(error) ignored = { 0 };
		owned(git_commit) loaded = NULL;

		if (text_equal(id, ancestor))
			return true;
		if (pairs_get(&seen, id) || commit_load(repo, id, &loaded, &ignored) < 0)
			continue;
		pairs_set(&seen, id, "");
		for (unsigned i = 0; i < git_commit_parentcount(loaded); i++)
			strings_add(&queue, git_oid_tostr_s(git_commit_parent_id(loaded, i)));
	}
	return false;
}

int repo_is_ancestor(struct repo *repo, const char *ancestor, const char *commit, bool *answer,
		     struct error *err)
{
	owned(git_commit) older = NULL;
	owned(git_commit) newer = NULL;

	if (commit_load(repo, ancestor, &older, err) < 0 ||
	    commit_load(repo, commit, &newer, err) < 0)
		return -1;
	if (text_equal(ancestor, commit) || git_repository_is_shallow(repo->git) == 1) {
		*answer = shallow_reaches(repo, commit, ancestor);
		return 0;
	}

	int code = git_graph_descendant_of(repo->git, git_commit_id(newer), git_commit_id(older));

	if (code < 0)
		return error_git(err, "cannot compare commits %.7s and %.7s", ancestor, commit);
	*answer = code == 1;
	return 0;
}

/*
 * Marks each of the `tips` (commit -> "") that `commit` does not reach with the value "unmerged".
 */
static int mark_unmerged(struct repo *repo, struct pairs *tips, const char *commit,
			 struct error *err)
{
	owned(git_revwalk) walk = NULL;
	git_oid id;

	if (id_parse(commit, &id, err) < 0)
		return -1;

	int code = git_revwalk_new(&walk, repo->git);

	if (code == 0)
		code = git_revwalk_hide(walk, &id);
	list_each (tip, tips) {
		if (id_parse(tip->key, &id, err) < 0)
			return -1;
		if (code == 0)
			code = git_revwalk_push(walk, &id);
	}
	while (code == 0 && (code = git_revwalk_next(&id, walk)) == 0)
		if (pairs_get(tips, git_oid_tostr_s(&id)))
			pairs_set(tips, git_oid_tostr_s(&id), "unmerged");
	return code == GIT_ITEROVER ? 0 : error_git(err, "cannot walk the history of %.7s", commit);
}

int repo_list_unmerged(struct repo *repo, const struct pairs *branches, const char *commit,
		       struct pairs *unmerged, struct error *err)
{
	bool shallow = git_repository_is_shallow(repo->git) == 1;
	scoped(pairs) tips = { 0 };

	list_each (branch, branches)
		pairs_set(&tips, branch->value, "");
	if (tips.count > 0 && !shallow && mark_unmerged(repo, &tips, commit, err) < 0)
		return -1;
	list_each (branch, branches)
		if (shallow ? !shallow_reaches(repo, commit, branch->value) :
			      *pairs_get(&tips, branch->value))
			pairs_set(unmerged, branch->key, branch->value);
	return 0;
}

/* Follows first parents from `tip` until `goal` or the beginning. */
static int count_until(struct repo *repo, const char *tip, const char *goal, size_t *count,
		       bool *found, struct error *err)
{
	owned(char) id = text_copy(tip);

	for (*count = 0; id && !text_equal(id, goal); ++*count) {
		scoped(commit) commit = { 0 };

		if (commit_read(repo, id, &commit, err) < 0)
			return -1;
		text_move(&id, take(commit.parent));
	}
	*found = text_equal(id, goal);
	return 0;
}

int commit_count_ahead(struct repo *repo, const char *tip, const char *other, size_t *ahead,
		       bool *diverged, struct error *err)
{
	git_oid ours, theirs, base;
	bool found = false;

	if (count_until(repo, tip, other, ahead, &found, err) < 0)
		return -1;
	*diverged = !found;
	if (found || !tip)
		return 0;
	if (id_parse(tip, &ours, err) < 0 || id_parse(other, &theirs, err) < 0)
		return -1;

	int code = git_merge_base(&base, repo->git, &ours, &theirs);

	if (code == GIT_ENOTFOUND)
		return 0;
	if (code < 0)
		return error_git(err, "cannot compare commits %.7s and %.7s", tip, other);

	owned(char) shared = id_format(&base);

	return count_until(repo, tip, shared, ahead, &found, err);
}

int repo_has_merge(struct repo *repo, const char *tip, unsigned count, bool *answer,
		   struct error *err)
{
	owned(char) id = text_copy(tip);

	*answer = false;
	for (unsigned i = 0; i < count && id && !*answer; i++) {
		owned(git_commit) commit = NULL;

		if (commit_load(repo, id, &commit, err) < 0)
			return -1;

		const git_oid *parent = git_commit_parent_id(commit, 0);

		*answer = git_commit_parentcount(commit) > 1;
		text_move(&id, parent ? id_format(parent) : NULL);
	}
	return 0;
}

int repo_merge_base(struct repo *repo, const char *ours, const char *theirs, char **base,
		    struct error *err)
{
	owned(git_commit) one = NULL;
	owned(git_commit) other = NULL;
	git_oid found;

	if (commit_load(repo, ours, &one, err) < 0 || commit_load(repo, theirs, &other, err) < 0)
		return -1;

	int code = git_merge_base(&found, repo->git, git_commit_id(one), git_commit_id(other));

	if (code < 0 && code != GIT_ENOTFOUND)
		return error_git(err, "cannot compare commits %.7s and %.7s", ours, theirs);
	*base = code == 0 ? id_format(&found) : NULL;
	return 0;
}
