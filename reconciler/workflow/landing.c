#include "workflow/landing.h"

#include "git/ancestry.h"
#include "git/merge.h"
#include "workflow/charter.h"

/* The run was allowed to merge by the workflow as it stood when it began. */
static int check_mandate(struct repo *repo, const struct run *run, const char *main,
			 struct error *err)
{
	const struct pairs file = { &(struct pair){ run->file, run->file }, 1 };
	bool follows = false, changed = false;

	if (repo_is_ancestor(repo, run->basis, main, &follows, err) < 0 ||
	    repo_differs_in(repo, run->basis, main, &file, &changed, err) < 0)
		return -1;
	if (!follows)
		return error_set(err, FAULT_INPUT, "the main branch was rewritten during the run");
	if (changed)
		return error_set(err, FAULT_INPUT, "%s has changed during the run", run->file);
	return 0;
}

static int judge_merge(struct repo *repo, const struct run *run, const char *main,
		       enum landing *landing, struct error *err)
{
	const struct pairs everything = { &(struct pair){ ".", "." }, 1 };
	scoped(merge) merge = { 0 };
	const char *touched = NULL;
	bool changes = true;

	if (repo_merge(repo, main, run_head(run), &merge, err) < 0 ||
	    (merge.commit &&
	     repo_differs_in(merge.repo, main, merge.commit, &everything, &changes, err) < 0))
		return -1;
	if (!changes)
		*landing = LANDING_COPIED;
	if (!merge.commit)
		return error_set(err, FAULT_INPUT, "it conflicts with the main branch at %.7s",
				 main);
	/* A merge follows renames, so it can change a path that the run did not. */
	if (charter_find_touched(merge.repo, run, main, merge.commit, &touched, err) < 0)
		return -1;
	return touched ? error_set(err, FAULT_INPUT, "merging it would change %s", touched) : 0;
}

int landing_judge(struct repo *repo, const struct run *run, const char *main, enum landing *landing,
		  struct error *err)
{
	bool contained = false, ahead = false;

	if (repo_is_ancestor(repo, run_head(run), main, &contained, err) < 0 ||
	    repo_is_ancestor(repo, main, run_head(run), &ahead, err) < 0)
		return -1;
	*landing = contained ? LANDING_DONE : ahead ? LANDING_FORWARD : LANDING_MERGE;
	if (contained)
		return 0;
	if (check_mandate(repo, run, main, err) < 0)
		return -1;
	return ahead ? 0 : judge_merge(repo, run, main, landing, err);
}
