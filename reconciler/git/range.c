#include "git/range.h"

#include "base/text.h"
#include "git/library.h"

static int add_summary(struct repo *repo, const git_oid *oid, struct commit_range *range,
		       struct error *err)
{
	owned(char) id = id_format(oid);
	owned(git_commit) commit = NULL;

	if (commit_load(repo, id, &commit, err) < 0)
		return -1;
	*list_add(range) = (struct commit_summary){ take(id), text_copy(git_commit_summary(commit)),
						    text_copy(git_commit_author(commit)->name) };
	return 0;
}

int commit_range_read(struct repo *repo, const char *from, const char *to, size_t max,
		      struct commit_range *range, struct error *err)
{
	owned(git_revwalk) walk = NULL;
	git_oid hidden, tip, next;
	int code = 0;

	if (id_parse(from, &hidden, err) < 0 || id_parse(to, &tip, err) < 0)
		return -1;
	if (git_revwalk_new(&walk, repo->git) < 0 ||
	    git_revwalk_sorting(walk, GIT_SORT_TOPOLOGICAL | GIT_SORT_TIME) < 0 ||
	    git_revwalk_push(walk, &tip) < 0 || git_revwalk_hide(walk, &hidden) < 0)
		return error_git(err, "cannot walk the history");
	while ((code = git_revwalk_next(&next, walk)) == 0)
		if (range->total++ < max && add_summary(repo, &next, range, err) < 0)
			return -1;
	return code == GIT_ITEROVER ? 0 : error_git(err, "cannot walk the history");
}

void commit_range_release(struct commit_range *range)
{
	list_each (commit, range) {
		free(commit->id);
		free(commit->subject);
		free(commit->author);
	}
	free(range->items);
	*range = (struct commit_range){ 0 };
}
